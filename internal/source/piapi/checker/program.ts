// Builds the compiler's program in a file system of its own, which has no tsconfig and no other copy of Pi.

import { dirname } from "node:path";
import { createFileSystemWithLib } from "typescript/fs";
import { type API, JsxEmit, ModuleDetectionKind, ModuleKind, ModuleResolutionKind, type Program, ScriptTarget } from "typescript/sync";
import type { Request } from "./protocol.ts";

/** Compiles the request's files against its Pi. `edited` replaces the text of some. */
export function compile(api: API, request: Request, edited: Map<string, string>): Program {
  const mounts = Object.entries(request.mounts).filter(([path]) => !edited.has(path));
  const snapshot = api.createSnapshot({
    fileSystem: createFileSystemWithLib([...edited], {
      defaultLibraryPath: dirname(request.compiler),
      symlinks: Object.fromEntries(mounts.map(([path, target]) => [path, { target, host: true }])),
    }),
    createPrograms: [
      {
        rootFiles: [...request.files, ...Object.values(request.modules)],
        compilerOptions: {
          paths: Object.fromEntries(Object.entries(request.modules).map(([name, file]) => [name, [file]])),
          lib: ["lib.es2023.d.ts"],
          types: [],
          target: ScriptTarget.ESNext,
          module: ModuleKind.Preserve,
          moduleResolution: ModuleResolutionKind.Bundler,
          moduleDetection: ModuleDetectionKind.Force,
          jsx: JsxEmit.Preserve,
          // Without it, a test such as `if (auth.ok)` would not narrow a union.
          strict: true,
          allowJs: true,
          // Pi's tables of models are JSON, and nearly half of what the compiler would read.
          resolveJsonModule: false,
          maxNodeModuleJsDepth: 2,
          allowImportingTsExtensions: true,
          preserveSymlinks: true,
          noEmit: true,
        },
      },
    ],
  });
  return snapshot.operation.createdPrograms[0];
}
