import type { Answer } from "../protocol";

/** Tells the page something. */
export const post = (answer: Answer): void => postMessage(answer);
