export function maskRows<Row>(rows: Row[], masked: string[], dirty: boolean | undefined): Row[];
