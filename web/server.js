import { api } from "../../scripts/api.js";
import { t } from "./i18n.js";

export class ServerUnreachable extends Error {}

export function fetchFromServer(route, options) {
  return api.fetchApi(route, options).catch(() => {
    throw new ServerUnreachable(
      t("ComfyUI doesn't answer. Check that it is running, and try again."),
    );
  });
}

/** Calls one of the pack's routes. A failure is thrown with the server's own words. */
export async function callRoute(route, body, contentType = "application/json") {
  const payload = contentType === "application/json" ? JSON.stringify(body) : body;
  const options = body
    ? { method: "POST", headers: { "Content-Type": contentType }, body: payload }
    : {};
  const response = await fetchFromServer(`/animegamer/${route}`, options);
  if (response.ok) return response.json();
  throw await refusal(response);
}

/** The error for a response that is not OK. */
export async function refusal(response) {
  const { error } = await response.json().catch(() => ({}));
  return new Error(
    error ??
      t("ComfyUI answered with error {status}. Its log may say why.", { status: response.status }),
  );
}

/** Puts a file in ComfyUI's input folder, and gives its name there. */
export async function uploadFile(file) {
  const body = new FormData();
  body.append("image", file); // this route takes any kind of file
  const response = await fetchFromServer("/upload/image", { method: "POST", body });
  if (!response.ok)
    throw new Error(
      t("ComfyUI refused {file} ({status}). Try a smaller file.", {
        file: file.name,
        status: response.status,
      }),
    );
  return (await response.json()).name;
}

const fileRoute = (storyName, path) => `file?${new URLSearchParams({ story: storyName, path })}`;
export const fileUrl = (storyName, path) => api.apiURL(`/animegamer/${fileRoute(storyName, path)}`);
export const isStill = (takeFile) => takeFile.endsWith(".png");
export const clipUrl = (storyName, takeFile) => fileUrl(storyName, `turns/${takeFile}`);
export const stillUrl = (storyName, takeFile) =>
  api.apiURL(
    `/animegamer/still?${new URLSearchParams({ story: storyName, path: `turns/${takeFile}` })}`,
  );
export const sheetPictureUrl = ({ name, version }) =>
  api.apiURL(`/animegamer/sheet-picture?${new URLSearchParams({ name, version })}`);
