// What the parts of the seal share.

/** Returns one of Node's native modules. A refusal there binds every API above it, and fails as the system would. */
export function binding<T>(name: string): T {
  return (process as unknown as { binding(name: string): T }).binding(name);
}

/** Returns the number by which a native module reports an error. */
export function errno(code: string): number {
  return binding<Record<string, number>>("uv")[`UV_${code}`];
}

export function refusal(code: string, what: string): NodeJS.ErrnoException {
  return Object.assign(new Error(`${code}: piverify's sandbox refused ${what}`), { code });
}

/** Passes the arguments of a class's constructor through prepare, which may throw. */
export function wrapClass(owner: object, name: string, prepare: (args: unknown[]) => unknown[]): void {
  const classes = owner as Record<string, new (...args: unknown[]) => object>;
  classes[name] = new Proxy(classes[name], {
    construct: (original, args, subclass) => Reflect.construct(original, prepare(args), subclass) as object,
  });
}
