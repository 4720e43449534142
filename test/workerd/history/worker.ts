// These tests use only D1. The classes exist because the bindings name them.
import { DurableObject } from "cloudflare:workers";

export class DagObject extends DurableObject {}
export class TaskObject extends DurableObject {}
export class RunnerObject extends DurableObject {}

export default {};
