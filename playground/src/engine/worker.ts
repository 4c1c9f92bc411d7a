// Runs the engine off the page's thread. The other side of this interface is engine/src/host.rs.

import type { Attachment } from "./assets";

export interface Request {
  module: WebAssembly.Module;
  job: object;
  files: Attachment[];
}

export type Reply =
  | { kind: "progress" | "answer"; value: unknown; bytes: Uint8Array<ArrayBuffer> }
  | { kind: "error" | "crash"; value: string };

interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  run(): void;
}

let engine: Exports | undefined;

function memory(address: number, length: number): Uint8Array<ArrayBuffer> {
  if (!engine) throw new Error("the engine has not started");
  return new Uint8Array(engine.memory.buffer, address >>> 0, length);
}

function post(json: number, jsonLength: number, bytes: number, bytesLength: number): void {
  const reply: object = JSON.parse(new TextDecoder().decode(memory(json, jsonLength)));
  postMessage({ ...reply, bytes: memory(bytes, bytesLength).slice() });
}

function run({ module, job, files }: Request): void {
  engine ??= new WebAssembly.Instance(module, { page: { post } }).exports as unknown as Exports;
  const request = JSON.stringify({ job, names: files.map((file) => file.name) });
  for (const bytes of [...files.map((file) => file.bytes), new TextEncoder().encode(request)]) {
    memory(engine.reserve(bytes.length), bytes.length).set(bytes);
  }
  engine.run();
}

onmessage = (event: MessageEvent<Request>) => {
  try {
    run(event.data);
  } catch (error) {
    const value = `The engine stopped (${String(error)}). It may have run out of memory; try less data.`;
    postMessage({ kind: "crash", value } satisfies Reply);
  }
};
