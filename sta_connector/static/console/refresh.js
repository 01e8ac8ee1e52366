// Keeps a row's page current while the row is changing. A part that is the same is left alone, with its focus.
async function refresh() {
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    if (response?.redirected) return;
    if (response?.ok) {
        const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
        for (const part of document.querySelectorAll("[data-live]")) {
            const now = fresh.getElementById(part.id);
            if (now && now.innerHTML !== part.innerHTML) part.replaceChildren(...now.childNodes);
        }
        if (!fresh.querySelector("[data-changing]")) return;
    }
    setTimeout(refresh, 2000);
}
setTimeout(refresh, 1000);
