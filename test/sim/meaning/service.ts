export interface Receipt<Request> {
  id: string;
  /** What the service did: the first request that came with the key. */
  request: Request;
}

/** An outside service that honours idempotency keys: a key that it knows gets its first answer, and nothing is done. */
export class OutsideService<Request> {
  readonly receipts = new Map<string, Receipt<Request>>();

  call(key: string, request: Request): Receipt<Request> {
    const receipt = this.receipts.get(key) ?? { id: `receipt${this.receipts.size}`, request };
    this.receipts.set(key, receipt);
    return receipt;
  }
}
