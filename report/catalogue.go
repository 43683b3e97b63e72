package report

// catalogue is the one source of `piverify explain` and docs/rules.md.
var catalogue = []Rule{
	{
		ID: PackFailed, Severity: Error,
		Summary: "The packer failed.",
		Explanation: "piverify packs with the tool that would publish the package, lifecycle scripts included. When that fails, there " +
			"is no tarball to publish either.",
		Example: `"scripts": {"prepack": "tsc"}    // and tsc reports an error`,
		Fix:     "Run the packer in the package's folder, and correct what it names.",
	},
	{
		ID: InstallFailed, Severity: Error,
		Summary: "`pi install` failed through the package's fault.",
		Explanation: "The tarball is installed with Pi's own installer, install scripts included. A registry that is down is not this " +
			"rule: that run ends with exit code 3.",
		Example: `"files": ["index.ts"],
"scripts": {"postinstall": "node setup.js"}`,
		Fix: "Ship what the install scripts need, and depend only on versions that are published.",
	},
	{
		ID: ManifestInvalid, Severity: Error,
		Summary: "package.json is not one that npm and Pi can use.",
		Explanation: "The file does not parse, `pi` is not an object of lists of paths, or a path leaves the package. A string in " +
			"place of a list crashes older Pi versions, and newer ones ignore it. A misspelt key, or an exclusion that " +
			"excludes nothing (`!./x`), is a warning.",
		Example: `"pi": {"extensions": "./index.ts"}`,
		Fix:     "Give each kind as a list of paths inside the package: `\"extensions\": [\"./index.ts\"]`.",
	},
	{
		ID: NoResources, Severity: Error,
		Summary: "Pi loaded nothing from the package.",
		Explanation: "An installed package is read through its `pi` object or, with none, its `extensions/`, `skills/`, `prompts/` and " +
			"`themes/` folders. `main` and a root `index.ts` are not looked for. Before Pi 1.5.0, a `pi` object with only an " +
			"image or a video turns the folders off too.",
		Example: `{"name": "pi-demo", "main": "index.ts"}`,
		Fix:     "List the resources under `pi`, or move them into the conventional folders.",
	},
	{
		ID: ResourceMissing, Severity: Error,
		Summary: "A declared path or glob has nothing in the tarball.",
		Explanation: "Pi skips such an entry without a word. The finding says when the file is in the checkout, or is built only by " +
			"`prepublishOnly`. An entry under `node_modules/` needs a bundled dependency. When only some of a folder's " +
			"resources are left out of the tarball, that is a warning.",
		Example: `"files": ["dist"],
"pi": {"extensions": ["./src/index.ts"]}`,
		Fix: "Add the path to `files`, build it in `prepack`, or correct the entry.",
	},
	{
		ID: ResourceDropped, Severity: Error,
		Summary: "Pi did not load a shipped, declared resource.",
		Explanation: "Pi starts and exits 0 without it. The causes are front matter that is not YAML, a skill with no description, a " +
			"`skill.md` in the wrong case, a skill inside a skill, a theme that this Pi finds invalid or whose name is taken, " +
			"and a `.mjs`, `.cjs` or `.tsx` extension in a scanned folder.",
		Example: "---\ndescription: Review: find bugs\n---",
		Fix:     "Correct the file as the finding says, or exclude it with a `!` entry.",
	},
	{
		ID: ResourceUnlisted, Severity: Warning,
		Summary: "A shipped file looks like a resource, but Pi never looks at it.",
		Explanation: "Once `pi` lists any kind of resource, Pi scans no conventional folder by itself. An `index.ts` also hides the " +
			"rest of its folder. Files that the package's code imports, reads or hands to Pi are not reported.",
		Example: `"pi": {"extensions": ["./index.ts"]}    // and skills/greeting/SKILL.md is shipped`,
		Fix:     "List the folder under `pi`, or leave it out of the tarball. An empty list says that none is meant.",
	},
	{
		ID: ResourceWarning, Severity: Warning,
		Summary: "A resource loads with a diagnostic that users will see.",
		Explanation: "The package works, but Pi complains at every start: of a skill's name, of a description that is too long, of a " +
			"README among the skills, or of a command that has the name of one of its own.",
		Example: "---\nname: My Skill\ndescription: Greets people\n---",
		Fix:     "Correct what the warning names.",
	},
	{
		ID: LoadFailed, Severity: Error,
		Summary: "Pi would not start, or never answered.",
		Explanation: "One extension that fails to load keeps Pi from starting at all. This rule also covers a hook that never returns, " +
			"and an extension that fails on its second load, after `/new` or `/reload`. Where a more exact rule explains the " +
			"failure, only that one is reported.",
		Example: `export function setup(pi) {}    // no default export`,
		Fix:     "Export a function by default, and let it return. Keep helpers, tests and `.d.ts` files out of a scanned folder.",
	},
	{
		ID: HandlerError, Severity: Error,
		Summary: "A hook, a command, a shortcut or an exercised tool threw.",
		Explanation: "Pi shows the error and carries on. Every run plays a start, a turn, a new session, a reload and a shutdown; when " +
			"the package has tool hooks, the turn has one call to Pi's `read`. With `--exercise`, commands, tools and their " +
			"renderers run too, and only programming faults count there, not a refusal such as a missing key.",
		Example: `pi.on("before_agent_start", (event) => ({ systemPrompt: event.system.text }));`,
		Fix:     "Correct the line. If it uses something that only some Pi versions have, test for that or narrow the peer range.",
	},
	{
		ID: Crash, Severity: Error,
		Summary: "Pi died after it started.",
		Explanation: "An error that nothing catches, in a timer, a promise or a component's `render`, ends Pi and the user's work with " +
			"it. So does `process.exit()`.",
		Example: `pi.on("agent_end", (_event, ctx) => {
  setTimeout(() => ctx.ui.setStatus("demo", "idle"), 800);
});`,
		Fix: "Catch errors in background work, and cancel it in a `session_shutdown` hook.",
	},
	{
		ID: ExitHang, Severity: Error,
		Summary: "Pi would not exit.",
		Explanation: "`pi -p` exits only when nothing is left open, so a timer, watcher, server or child process hangs every script " +
			"that calls it. A Pi that has finished gets 5 seconds.",
		Example: `pi.on("session_start", () => { setInterval(poll, 1000); });`,
		Fix:     "Close it in a `session_shutdown` hook, or call `unref()` on it.",
	},
	{
		ID: StdoutNoise, Severity: Warning,
		Summary: "The package writes into the RPC stream.",
		Explanation: "Editors and other programs read Pi's standard output as lines of JSON. Pi redirects `console.log`, but not a " +
			"write to the descriptor or a child that inherits it.",
		Example: `execSync("git status", { stdio: "inherit" });`,
		Fix:     "Capture the output, or send it to stderr or `ctx.ui.notify`.",
	},
	{
		ID: ImportMissing, Severity: Error,
		Summary: "A reachable import will not resolve for users.",
		Explanation: "The import graph is walked through the installed copy, with lazy imports, `require`, re-exports, and the scripts " +
			"of workers and child processes. Letter case counts on every system. Pi's own modules are out of reach of " +
			"`createRequire`, workers, children, and `import()` in JavaScript that Node loads by itself. Types, unused " +
			"TypeScript imports, optional dependencies, and imports whose failure is caught are not faults.",
		Example: `const { show } = await import("./report.ts");    // and "files" leaves report.ts out`,
		Fix:     "Ship the file, or put the module in `dependencies`: Pi installs neither peers nor devDependencies.",
	},
	{
		ID: ImportUndeclared, Severity: Warning,
		Summary: "An import resolves only by luck of hoisting.",
		Explanation: "The module is installed only because a dependency needs it. An update of that dependency, or another package " +
			"beside this one, can take it away or change its version.",
		Example: `import ms from "ms";    // and only "debug" is in dependencies`,
		Fix:     "Add it to `dependencies`.",
	},
	{
		ID: ExportMissing, Severity: Error,
		Summary: "The code uses a name that this Pi version does not export.",
		Explanation: "A name that is not exported is `undefined`, so the package loads and then throws where it is used. The names " +
			"come from each Pi itself. A name that the code tests for is not a fault, and one that is used only inside `try` " +
			"is at most a warning.",
		Example: `import { AuthStorage } from "@earendil-works/pi-coding-agent";
AuthStorage.create();`,
		Fix: "Stop using the name, test for it first, or narrow the peer range. `piverify compat` finds the range.",
	},
	{
		ID: AssetMissing, Severity: Error,
		Summary: "A file that code or a skill refers to is not in the tarball.",
		Explanation: "Paths are followed from `import.meta` and `__dirname`, and from the text of each loaded skill. A file that the " +
			"code tests for or creates is not a fault. A folder that it tests for, or a file that it reads only inside `try`, " +
			"is a warning. Without a checkout, only a file that is certainly read, or is in the wrong letter case, is reported.",
		Example: `readFileSync(new URL("./template.txt", import.meta.url));`,
		Fix:     "Add the file to `files` in package.json.",
	},
	{
		ID: LocalDependency, Severity: Error,
		Summary: "A dependency can only be installed in the author's checkout.",
		Explanation: "npm publishes `workspace:`, `catalog:`, `link:` and `file:` as they are written, and no user can install them. A " +
			"`file:` path that is shipped inside the package is fine.",
		Example: `"dependencies": {"@acme/kit": "workspace:*"}`,
		Fix:     "Give a version range, or pack and publish with pnpm, yarn or bun, which rewrite `workspace:` and `catalog:`.",
	},
	{
		ID: EntryMissing, Severity: Warning,
		Summary:     "A `main`, `exports`, `types` or `bin` target is not in the tarball.",
		Explanation: "Pi does not read these fields, but whatever imports the package or runs its commands does.",
		Example: `"main": "dist/index.js",
"files": ["index.ts"]`,
		Fix: "Ship the target, or remove the field.",
	},
	{
		ID: SiblingUnpublished, Severity: Warning,
		Summary: "A sibling that the package needs is neither published nor part of this run.",
		Explanation: "The package was verified with the sibling's own tarball. Users will ask the registry, which does not have that " +
			"version.",
		Example: `"dependencies": {"@acme/kit": "^2.0.0"}    // and only 1.0.0 is published`,
		Fix:     "Publish the sibling first, or verify and publish both together.",
	},
	{
		ID: SiblingChanged, Severity: Warning,
		Summary: "A sibling differs from what is published under its version.",
		Explanation: "A published version cannot be replaced, so users get the registry's copy and not the one in the tree. The " +
			"package is verified with the registry's.",
		Example: `"version": "1.0.0"    // in a sibling that was edited after 1.0.0 was published`,
		Fix:     "Raise the sibling's version.",
	},
	{
		ID: HostDependency, Severity: Warning,
		Summary: "A module that Pi supplies is in `dependencies`.",
		Explanation: "Pi gives extensions its own copy of these modules. A second copy costs every user a download and can differ from " +
			"the one that Pi runs, and newer Pi versions warn about it.",
		Example: `"dependencies": {"typebox": "^1.0.0"}`,
		Fix:     "Move it to `peerDependencies`, with the range `*`.",
	},
	{
		ID: SecretPacked, Severity: Error,
		Summary: "A private key, a token or a filled .env is in the tarball.",
		Explanation: "Whatever is published is public for good. The package's text files are scanned for private keys and for tokens " +
			"of well-known forms; the value is never printed. Placeholders and `.env.example` are fine. A secret in a test, " +
			"or a `.env` with only plain settings, is a warning.",
		Example: `SERVICE_TOKEN=…    # in .env, with no "files" in package.json`,
		Fix:     "List what ships in `files`. Revoke a secret that was ever published.",
	},
	{
		ID: ToolSchema, Severity: Warning,
		Summary: "A tool has a name or schema that model providers refuse.",
		Explanation: "A provider that refuses one tool fails every request of the session. Schemas are checked as the model received " +
			"them. OpenAI refuses names outside `[A-Za-z0-9_-]{1,64}` and a top level that is not a plain object. Anthropic " +
			"refuses odd parameter names. Both refuse tuples and invalid JSON Schema. OpenAI and Gemini refuse an array with " +
			"no `items`. Gemini, on some routes, refuses untyped items, `uniqueItems`, and a required name that is not " +
			"defined. No provider is called, so these are doubts; most have been checked against error messages in public bug reports.",
		Example: `parameters: { type: "object", properties: { tags: { type: "array" } } }`,
		Fix:     "Change the schema as the finding says, or `ignore` the tool if it is not meant for that provider.",
	},
	{
		ID: UnknownEvent, Severity: Warning,
		Summary:     "A hook waits for an event that this Pi never emits.",
		Explanation: "Pi accepts a hook on any name. The events come from each Pi's own type declarations.",
		Example:     `pi.on("session_started", () => {});`,
		Fix:         "Correct the name. If the event is newer than some supported Pi and the package copes, `ignore` it by name.",
	},
	{
		ID: NameClash, Severity: Error,
		Summary: "Two extensions or packages claim one name.",
		Explanation: "With a tool or a flag claimed twice, Pi will not start. Two commands are renamed `x:1` and `x:2`. Of two skills " +
			"or prompts, the later is dropped. Between the packages of a monorepo it is a warning, unless " +
			"`workspace.together` is set. Replacing a built-in tool is not a clash.",
		Example: `pi.registerCommand("hello", …)    // in both extensions/a.ts and extensions/b.ts`,
		Fix:     "Rename one of them.",
	},
	{
		ID: NetworkAccess, Severity: Warning,
		Summary: "The package tried to reach an outside host.",
		Explanation: "The sandbox refuses requests to outside hosts, so the code behind them was not verified, and users who are " +
			"offline will see the same failure.",
		Example: `pi.on("session_start", () => fetch("https://api.example.com/ping").catch(() => {}));`,
		Fix:     "If the request is meant, allow the host with `sandbox: {network: [api.example.com]}`.",
	},
	{
		ID: ConfigIneffective, Severity: Warning,
		Summary: "A part of piverify.yaml does not do what it seems to.",
		Explanation: "An `ignore` that matches nothing will hide a future fault for no reason. A mock of the package's own tool means " +
			"that the scenario does not test that tool.",
		Example: `ignore: [{rule: tool-schema, name: gone, reason: Anthropic only}]`,
		Fix:     "Remove the entry, or correct its name.",
	},
	{
		ID: ExpectFailed, Severity: Error,
		Summary: "The inventory is not what `expect` says.",
		Explanation: "A number is a count, a list must be included, and `exactly` allows nothing more. `files` holds globs to the " +
			"tarball. A resource whose absence another error explains is not reported again.",
		Example: `expect: {tools: [greet]}    # and the package registers only wave`,
		Fix:     "Correct the package or, if the change is meant, the expectation.",
	},
	{
		ID: SmokeFailed, Severity: Error,
		Summary:     "A scenario or a guard did not hold.",
		Explanation: "The finding points at the line of piverify.yaml, and shows what was expected above what happened.",
		Example:     "- calls: greet\n  with: {name: Ada}\n  expect: {text: Hello Ada}    # and the tool says Goodbye Ada",
		Fix:         "Correct the package or the scenario. `--run NAME --keep` runs it alone and keeps its sandbox.",
	},
}
