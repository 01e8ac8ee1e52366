// Selection on a list. The server decides what an action applies to, so the list also works without this.
const form = document.getElementById("rows");
const page = document.getElementById("pick-page");
if (page) {
    const everything = form.elements.select_across;
    const boxes = [...form.querySelectorAll("[name=_selected_action]")];
    const show = () => {
        const picked = boxes.filter((box) => box.checked).length;
        page.checked = picked === boxes.length;
        page.indeterminate = picked > 0 && !page.checked;
        everything.checked &&= page.checked;
        for (const button of form.querySelectorAll(".bulk button")) button.disabled = !picked;
    };
    form.addEventListener("change", ({ target }) => {
        if (target === page || target === everything) for (const box of boxes) box.checked = target.checked;
        show();
    });
    addEventListener("pageshow", show);
    show();
}
