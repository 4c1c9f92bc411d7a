// The page's side of a worker.

import { asset, type Attachment } from "./assets";
import type { Reply, Request } from "./worker";

/** How long a new job waits for the last one before that is given up, in milliseconds. */
const PATIENCE = 250;

export interface Task {
  job: object;
  files: Attachment[];
  onReply(reply: Reply): void;
}

let compiled: { module: WebAssembly.Module; script: string } | undefined;

/** Compiles the engine. It must finish before any job starts. */
export async function compile(): Promise<void> {
  const packed = new Blob([asset("engine.wasm.gz").bytes]).stream();
  const unpacked = new Response(packed.pipeThrough(new DecompressionStream("gzip")));
  const module = await WebAssembly.compile(await unpacked.arrayBuffer());
  const script = new Blob([asset("worker.js").bytes], { type: "text/javascript" });
  compiled = { module, script: URL.createObjectURL(script) };
}

/** A worker that does one job at a time. Of the jobs that are waiting, only the newest is done. */
export class Engine {
  #worker?: Worker;
  #running?: Task;
  #waiting?: Task;
  #timer?: number;

  submit(task: Task): void {
    this.#waiting = task;
    if (!this.#running) return this.#startNext();
    this.#timer ??= window.setTimeout(() => {
      this.#endWorker();
      this.#startNext();
    }, PATIENCE);
  }

  /** Ends any job at once. */
  stop(): void {
    this.#waiting = undefined;
    if (this.#running) this.#endWorker();
    this.#startNext();
  }

  #endWorker(): void {
    if (this.#worker) this.#worker.onmessage = null;
    this.#worker?.terminate();
    this.#worker = undefined;
  }

  #startNext(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#running = this.#waiting;
    this.#waiting = undefined;
    if (!this.#running || !compiled) return;
    this.#worker ??= new Worker(compiled.script);
    this.#worker.onmessage = (event: MessageEvent<Reply>) => this.#receive(event.data);
    const { job, files } = this.#running;
    this.#worker.postMessage({ module: compiled.module, job, files } satisfies Request);
  }

  #receive(reply: Reply): void {
    const task = this.#running;
    if (reply.kind === "crash") this.#endWorker();
    if (reply.kind !== "progress") this.#startNext();
    task?.onReply(reply);
  }
}

const errands = new Engine();
let lastErrand: Promise<unknown> = Promise.resolve();

/** Does a short job after any others that were asked for in this way. */
export function ask<T>(job: object, files: Attachment[] = []): Promise<T> {
  const start = (): Promise<T> =>
    new Promise((resolve, reject) => {
      const onReply = (reply: Reply): void =>
        reply.kind === "answer" ? resolve(reply.value as T) : reject(new Error(`${reply.value}`));
      errands.submit({ job, files, onReply });
    });
  const errand = lastErrand.then(start, start);
  lastErrand = errand;
  return errand;
}
