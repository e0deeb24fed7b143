import { api } from "../../scripts/api.js";

/** Calls one of the pack's routes. A failure is thrown with the server's own words. */
export async function ask(route, body, type = "application/json") {
  const sent = type === "application/json" ? JSON.stringify(body) : body;
  const options = body ? { method: "POST", headers: { "Content-Type": type }, body: sent } : {};
  const response = await api.fetchApi(`/animegamer/${route}`, options).catch(() => {
    throw new Error("ComfyUI doesn't answer. Check that it is running, and try again.");
  });
  if (response.ok) return response.json();
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `ComfyUI answered ${response.status}. Its log may say why.`);
}

export const fileRoute = (story, path) => `file?${new URLSearchParams({ story, path })}`;
export const fileUrl = (story, path) => api.apiURL(`/animegamer/${fileRoute(story, path)}`);
export const clipUrl = (story, take) => fileUrl(story, `turns/${take}`);
export const stillUrl = (story, take) =>
  api.apiURL(`/animegamer/still?${new URLSearchParams({ story, path: `turns/${take}` })}`);
