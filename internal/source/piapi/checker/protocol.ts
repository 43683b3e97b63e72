// What piverify asks of the checker, and the answers. The Go package has the same types.

export interface Request {
  task: "check" | "index";
  /** The compiler's executable. */
  compiler: string;
  /** Maps each path that the compiler can see to a real file or folder. It sees nothing else. */
  mounts: Record<string, string>;
  /** Maps each module that Pi supplies to its declarations. */
  modules: Record<string, string>;
  /** The files that Pi can load, and those of them that are extensions. */
  files: string[];
  entries: string[];
}

/** The folders in which the compiler sees the package, and Pi's packages. */
export const packageRoot = "/package/";
export const piRoot = "/pi/node_modules/";

/** The owner under which events are listed. */
export const eventsOwner = "events";

export interface Use {
  file: string;
  line: number;
  /** What the author wrote, as in `ctx.ui.notify`. */
  name: string;
  /** A type or a module of Pi, or eventsOwner. */
  owner: string;
  member: string;
}

export interface Mismatch extends Use {
  kind: "member" | "partial" | "uncallable" | "option" | "arguments" | "required" | "null" | "unbound" | "parameters";
  throws?: boolean;
  caught?: boolean;
  hidden?: boolean;
  cast?: boolean;
  unnarrowed?: boolean;
  callee?: string;
  known?: string[];
  given?: number;
  required?: number;
  lines?: number[];
  word?: string;
  oldOrder?: boolean;
  tool?: string;
}

export interface Result {
  uses: Use[];
  mismatches: Mismatch[];
}

/** The members of each owner. The value says whether the member is optional. */
export type Index = Record<string, Record<string, boolean>>;
