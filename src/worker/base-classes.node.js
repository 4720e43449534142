// What "#workers" means outside workerd, where "cloudflare:workers" does not exist. A test in plain Node imports
// "bide" to define DAGs, which declares subclasses of these two and never constructs them.
// It is JavaScript because the package ships it as it is, and Node strips no types under node_modules.
export class DurableObject {}
export class WorkerEntrypoint {}
