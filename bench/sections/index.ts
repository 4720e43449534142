import type { Section } from "../support/section.ts";
import { peers } from "./peers.ts";

export const sections: Section[] = [peers];
