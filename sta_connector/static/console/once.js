// A form is sent once. A second click would hide the report of the first.
const task = document.getElementById("task");
const send = task.querySelector("button.primary");
if (send) {
    const label = send.textContent;
    task.addEventListener("submit", () => Object.assign(send, { disabled: true, textContent: task.dataset.working }));
    addEventListener("pageshow", () => Object.assign(send, { disabled: false, textContent: label }));
}
