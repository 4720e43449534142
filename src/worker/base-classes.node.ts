// What "#workers" means outside workerd, where "cloudflare:workers" does not exist. A test in plain Node imports
// "bide" to define DAGs, which declares subclasses of these two and never constructs them.
export class DurableObject {}
export class WorkerEntrypoint {}
