import type { Fn } from "./types.ts";

type Method<T, K extends keyof T> = Extract<T[K], Fn>;

/**
 * Replaces a method with one that gets the call to the original, the object and
 * the arguments. It throws if there is no such method, or it cannot be replaced.
 */
export function wrap<T extends object, K extends keyof T>(
  target: T,
  name: K,
  around: (proceed: () => ReturnType<Method<T, K>>, self: T, ...args: Parameters<Method<T, K>>) => ReturnType<Method<T, K>>,
): void {
  const original = target[name];
  if (typeof original !== "function") throw new TypeError(`${String(name)} is not a method`);
  // A proxy keeps the original's name, length and properties, such as its promisified form.
  const wrapper = new Proxy(original, {
    apply: (method, self: T, args: Parameters<Method<T, K>>) =>
      around(() => Reflect.apply(method, self, args) as ReturnType<Method<T, K>>, self, ...args),
  });
  if (!Reflect.set(target, name, wrapper)) throw new TypeError(`${String(name)} cannot be replaced`);
}

const seen = new WeakSet<object>();

/** Reports whether this is the first time that the probe meets an object. */
export function firstSight(object: object): boolean {
  return !seen.has(object) && Boolean(seen.add(object));
}
