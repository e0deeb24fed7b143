export const isPending = (card) => card.state === "pending";
export const isContinuation = (card) => card?.cells.transition === "continue";
