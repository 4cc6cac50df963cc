// What keeps a script from filling a tab's memory.

/** All files together. */
export const MAX_FILE_BYTES = 500 * 2 ** 20;

/** A run's log. */
export const MAX_LOG_BYTES = 100e6;
