/** "corrupt" if the bytes break the specification; "unsupported" if they need a later reader. */
export type FormatFault = "corrupt" | "unsupported";

export class FormatError extends Error {
  constructor(
    readonly fault: FormatFault,
    message: string,
  ) {
    super(message);
  }
}

export function check(condition: boolean, message: string): asserts condition {
  if (!condition) throw new FormatError("corrupt", message);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
