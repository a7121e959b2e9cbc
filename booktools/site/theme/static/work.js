// The reader's work leaves the browser and comes back: as a file of answers, or in a notebook.
"use strict";

(() => {
  const FORMAT = "icl-book/1";
  const LARGEST = 5e6; // bytes, which is all that a browser stores for a site
  const [save, load, forget, picker, status] = book.all(".stored :is(button, input, [role])");
  const isText = (value) => typeof value === "string";
  const isVerdict = (each) => isText(each?.answer) && (each.fault === null || isText(each.fault));
  // What is saved, by the first word of its key, and what its value must look like.
  const KINDS = new Map([
    ["answer", (value) => isText(value?.text)],
    ["code", (value) => isText(value?.code) && value.verdicts?.every?.(isVerdict)],
    ["done", (value) => value?.every?.(isText)],
    ["guess", Number.isInteger],
  ]);
  const kindOf = (key) => KINDS.get(key.split(" ")[0]);
  const written = (value) => value?.text ?? value?.code;

  function download(name, content) {
    const file = new Blob([JSON.stringify(content, null, 1)], { type: "application/octet-stream" });
    book.element("a", { href: URL.createObjectURL(file), download: name }).click();
  }

  save.onclick = () => {
    const keys = book.storage.keys().filter(kindOf);
    const entries = Object.fromEntries(keys.map((key) => [key, book.storage.get(key)]));
    if (keys.length) download("icl-book-answers.json", { format: FORMAT, entries });
    status.textContent = keys.length ? "" : "This browser holds no answers yet.";
  };

  async function entriesOf(file) {
    if (file.size > LARGEST) throw new Error("it is over 5 MB, and no file of answers is");
    const content = await new Response(file).json().catch(() => {
      throw new Error("it is not JSON, or has been cut short");
    });
    if (!`${content?.format}`.startsWith("icl-book/") || !(content.entries instanceof Object))
      throw new Error("it was not made by “Save to a file”");
    if (content.format !== FORMAT)
      throw new Error(`its format is ${content.format}, not ${FORMAT}`);
    const entries = Object.entries(content.entries);
    const damaged = entries.find(([key, value]) => !kindOf(key)?.(value));
    if (damaged) throw new Error(`its entry “${damaged[0].slice(0, 80)}” is damaged`);
    return entries;
  }

  function merge(entries) {
    const here = (key) => written(book.storage.get(key));
    const clashes = entries.filter(
      ([key, value]) => here(key) && written(value) && here(key) !== written(value),
    );
    const names = clashes.map(([key]) => key.replace(/^\w+ /, "")).join(", ");
    const question = `These answers differ in the file: ${names}.\n\nOK takes the file's. Cancel keeps this browser's, and loads the rest.`;
    const takesTheirs = clashes.length && confirm(question);
    let refused = 0;
    for (const entry of entries) {
      const [key, theirs] = entry;
      if (here(key) && !(takesTheirs && clashes.includes(entry))) continue;
      const value =
        key === "done" ? [...new Set([...(book.storage.get(key) ?? []), ...theirs])] : theirs;
      book.storage.merge(key, value);
      refused += JSON.stringify(book.storage.get(key)) !== JSON.stringify(value);
    }
    dispatchEvent(new Event("storage"));
    return refused ? `This browser refused to store ${refused} of its entries.` : "It is loaded.";
  }

  load.onclick = () => picker.click();
  picker.onchange = async () => {
    const [file] = picker.files;
    const outcome = await entriesOf(file).then(merge, (error) => `Not loaded: ${error.message}.`);
    status.textContent = `${file.name}: ${outcome}`;
    picker.value = "";
  };

  forget.onclick = () => {
    if (!confirm("Clear your answers, code, guesses and progress, in every chapter?")) return;
    for (const key of book.storage.keys()) if (key !== "theme") book.storage.remove(key);
    location.reload();
  };

  book.all('.downloads a[href$=".ipynb"]')[0]?.addEventListener("click", async (event) => {
    event.preventDefault();
    const notebook = JSON.parse(await book.data(`notebooks/${book.page}`));
    const cells = notebook.cells.filter((cell) => cell.cell_type === "code");
    for (const cell of cells) cell.source = cell.source.join("");
    for (const edit of book.notebookEdits) edit(cells);
    download(`${book.page.split("/").pop()}.ipynb`, notebook);
  });
})();
