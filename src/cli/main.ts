#!/usr/bin/env node
import { createProgram } from "./program.ts";
import { exitCodes } from "./exit-codes.ts";
import { printError } from "./terminal/output.ts";

// `bide runs | head` closes the pipe early, which is not a fault.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

try {
  await createProgram().parseAsync();
} catch (error) {
  printError(error);
  process.exitCode = exitCodes.error;
}
