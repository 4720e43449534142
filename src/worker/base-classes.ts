// What "#workers" means on Cloudflare and to the type checker. See `imports` in package.json.
export { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
