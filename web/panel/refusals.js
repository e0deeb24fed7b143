import { t } from "../i18n.js";

/** An error's message. ComfyUI's report on a workflow that it won't run becomes sentences. */
export function errorMessageOf(error) {
  if (!error.response) return error.message;
  const { error: summary, node_errors: errorsByNode } = error.response;
  const sentences = Object.values(errorsByNode ?? {}).flatMap(({ class_type: type, errors }) =>
    errors.map((nodeError) => explainNodeError(type, nodeError)),
  );
  if (sentences.length) return [...new Set(sentences)].join(" ");
  return `${t("ComfyUI can't run this workflow.")} ${summary?.message ?? summary}`;
}

function explainNodeError(nodeType, { type, message, details, extra_info: extraInfo }) {
  const title = LiteGraph.registered_node_types[nodeType]?.title ?? nodeType;
  const { input_name: inputName, received_value: value } = extraInfo ?? {};
  const values = { node: title, input: inputName, value, message, details };
  if (type === "required_input_missing")
    return t("Nothing is connected to “{input}” on {node}. Connect it, and try again.", values);
  if (type !== "value_not_in_list") return t("{node} can't run. {message}: {details}.", values);
  if (!value) return t("{node} has nothing chosen for “{input}”. Choose one in that node.", values);
  return t(
    "{node} needs “{value}”, which this ComfyUI doesn't have. Install it, or choose another in that node.",
    values,
  );
}
