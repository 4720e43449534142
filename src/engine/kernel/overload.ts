/** The platform turned a call away because the object has too much to do. Calling again adds to that. */
export const isOverload = (error: unknown): boolean =>
  error instanceof Error && "overloaded" in error && error.overloaded === true;
