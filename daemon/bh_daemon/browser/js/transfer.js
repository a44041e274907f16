// Files for a browser that cannot see the caller's disk.

/** @type {{name: string, type: string, lastModified: number, parts: Blob[]}[]} */
let stagedFiles = [];

api.dropStagedFiles = () => void (stagedFiles = []);
api.stageFile = (about) => void stagedFiles.push({ ...about, parts: [] });

/** More of the file that was staged last. @param {string} base64 */
api.stageBytes = (base64) => {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  stagedFiles.at(-1)?.parts.push(new Blob([bytes]));
};

/** @param {HTMLInputElement} input */
api.giveStagedFiles = (input) => {
  const carrier = new DataTransfer();
  for (const { parts, name, ...options } of stagedFiles.splice(0)) carrier.items.add(new File(parts, name, options));
  input.files = carrier.files;
  announceChange(input);
};

/** An input outside the page, through which the browser is asked what it makes of a path. */
api.spareFileInput = () => Object.assign(document.createElement("input"), { type: "file", multiple: true });

/** The size and time of each of its files, or null if one cannot be read. @param {HTMLInputElement} input */
api.readableFiles = async (input) => {
  const files = [...(input.files ?? [])];
  const read = await Promise.allSettled(files.map((file) => file.slice(0, 1).arrayBuffer()));
  return read.every(({ status }) => status === "fulfilled") ? files.map((file) => [file.size, file.lastModified]) : null;
};

/** Whether the input got the folder. @type {Promise<boolean> | null} */
let folderOutcome = null;

/** False if the input takes no folder. @param {HTMLInputElement} input */
api.expectFolder = (input) => {
  folderOutcome = new Promise((resolve) => {
    for (const type of ["input", "cancel"]) input.addEventListener(type, () => resolve(type === "input"), { once: true });
  });
  return input.webkitdirectory;
};
api.folderOutcome = () => folderOutcome;
