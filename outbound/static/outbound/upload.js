// Drag and drop, progress, and advice on the type. Without it the form is a plain upload.
const [form, drop, list, errors, send, progress] = ["upload", "drop", "chosen", "errors", "send", "progress"].map((id) =>
    document.getElementById(id),
);
const { files: picker, file_type: type, account, period } = form.elements;
const words = form.dataset;
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
let files = [];

function size(bytes) {
    const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
    const number = (bytes / 1024 ** power).toLocaleString(document.documentElement.lang, { maximumFractionDigits: 1 });
    return `${number} ${["bytes", "KB", "MB", "GB"][power]}`;
}

function choose(chosen) {
    files = chosen;
    list.replaceChildren(
        ...files.map((file) => {
            const remove = element("button", { type: "button", className: "btn", textContent: words.remove });
            remove.ariaLabel = `${words.remove} ${file.name}`;
            remove.addEventListener("click", () => {
                choose(files.filter((other) => other !== file));
                picker.focus();
            });
            const row = element("li");
            row.append(element("span", { textContent: file.name }), size(file.size), remove);
            return row;
        }),
    );
}

// A file chosen again replaces its earlier self, as when it has just been corrected.
const add = (more) => choose([...files.filter((old) => !more.some((file) => file.name === old.name)), ...more]);

drop.classList.add("scripted");
picker.addEventListener("change", () => {
    add([...picker.files]);
    picker.value = "";
});
// Anywhere on the page, or a near miss would make the browser open the file.
addEventListener("dragover", (event) => {
    event.preventDefault();
    drop.classList.add("over");
});
addEventListener("dragleave", () => drop.classList.remove("over"));
addEventListener("drop", (event) => {
    event.preventDefault();
    drop.classList.remove("over");
    add([...event.dataTransfer.files]);
});

function refuse(sentences) {
    errors.replaceChildren(...sentences.map((textContent) => element("p", { textContent })));
    [errors.hidden, progress.hidden, send.disabled] = [false, true, false];
    errors.focus();
}

form.addEventListener("submit", (event) => {
    event.preventDefault();
    const large = files.filter((file) => file.size > words.maxMib * 1024 ** 2);
    if (large.length) return refuse(large.map((file) => `${words.tooLarge} ${file.name}`));
    if (files.length > words.maxFiles) return refuse([words.tooMany]);
    const body = new FormData(form);
    body.delete("files");
    for (const file of files) body.append("files", file);
    // `fetch` reports no progress of an upload.
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.upload.addEventListener("progress", ({ loaded, total }) => (progress.value = loaded / total));
    request.upload.addEventListener("load", () => progress.removeAttribute("value"));
    request.addEventListener("loadend", () => {
        if (request.response?.next) location.assign(request.response.next);
        else refuse(request.response?.errors ?? [words.failed]);
    });
    request.open("POST", location.href);
    request.setRequestHeader("Accept", "application/json");
    request.send(body);
    [errors.hidden, progress.hidden, send.disabled] = [true, false, true];
});

let suggested = "";
async function advise() {
    // At once, or a quick Enter would send this type under the period suggested for the last.
    if (period.value === suggested) period.value = suggested = "";
    const asked = () => String(new URLSearchParams({ file_type: type.value, account: account.value }));
    const query = asked();
    const reply = type.value.trim() && (await fetch(`${words.advise}?${query}`).then((r) => r.json()).catch(() => null));
    if (!reply || query !== asked()) return;
    document.getElementById(`${type.id}_helptext`).textContent = reply.advice;
    // A suggestion never replaces what the operator typed. A correction gets none: today's may not be its original's.
    if ("suggest" in words && period.value === suggested) period.value = suggested = reply.period;
}
type.addEventListener("change", advise);
account.addEventListener("change", advise);
advise();
