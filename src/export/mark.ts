/** Near the start of every exported file, so that a later export knows that it may replace it. */
export const EXPORT_MARK = "Written by skycmd export";
