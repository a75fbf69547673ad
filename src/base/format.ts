export const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

export const count = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ",");
