import { api } from "../../scripts/api.js";

const packFolder = decodeURIComponent(new URL(import.meta.url).pathname.split("/").at(-2));
const getWorkflowTemplates = api.getWorkflowTemplates.bind(api);

// ComfyUI lists a pack's templates in the file system's order, which only Windows sorts.
api.getWorkflowTemplates = async () => {
  const namesByPack = await getWorkflowTemplates();
  namesByPack[packFolder]?.sort();
  return namesByPack;
};
