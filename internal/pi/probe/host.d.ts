// Every Pi version maps this name to itself. types.ts describes what the probe uses of it.
declare module "@mariozechner/pi-coding-agent";
