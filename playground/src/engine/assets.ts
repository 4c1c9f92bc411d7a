// The files that `cargo xtask playground` packs into the page.

/** A file that the engine reads. */
export interface Attachment {
  name: string;
  bytes: Uint8Array<ArrayBuffer>;
}

export function asset(name: string): Attachment {
  const text = atob(document.getElementById(name)?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return { name, bytes };
}

/** Reads files that the user chose, unless they pass `mostMegabytes` together. */
export async function attach(files: File[], mostMegabytes: number): Promise<Attachment[]> {
  const megabytes = files.reduce((sum, file) => sum + file.size, 0) / 1e6;
  if (megabytes > mostMegabytes) {
    const names = files.map((file) => file.name).join(", ");
    throw new Error(
      `${names}: that is ${megabytes.toFixed(1)} MB, and the page takes up to ${mostMegabytes} MB. ` +
        "Use the sgd command for larger data.",
    );
  }
  const read = async (file: File): Promise<Attachment> => ({
    name: file.name,
    bytes: new Uint8Array(await file.arrayBuffer()),
  });
  return Promise.all(files.map(read));
}
