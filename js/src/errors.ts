import type { Diagnostic, Report } from "./types/results.js";

/** A patch was refused. The message is the text to send to the model. */
export class PatchError extends Error {
  override readonly name = "PatchError";
  readonly report: Report;
  /** The same as `message`. */
  readonly feedback: string;
  /** Every problem that was found. */
  readonly diagnostics: Diagnostic[];

  constructor(report: Report) {
    super(report.feedback);
    this.report = report;
    this.feedback = report.feedback;
    this.diagnostics = report.diagnostics;
  }
}
