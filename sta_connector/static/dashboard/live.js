// Keeps the dashboard current, and says so when it cannot: a stale green page would be a false one.
const EVERY_MS = 3000;
const PATIENCE_MS = 10000;
const dashboard = document.getElementById("dashboard");
let timer = 0;
let asking = false;

function showLapse(lapse) {
    dashboard.classList.toggle("stale", Boolean(lapse));
    for (const notice of dashboard.querySelectorAll("[data-lapse]")) notice.hidden = notice.dataset.lapse !== lapse;
}

// A part that is the same is left alone. In one that changed, the link that had the focus keeps it.
function replace(part, fresh) {
    if (part.innerHTML === fresh.innerHTML) return;
    const twins = (href) => [...part.querySelectorAll("a")].filter((link) => link.getAttribute("href") === href);
    const href = part.contains(document.activeElement) && document.activeElement.getAttribute("href");
    const place = twins(href).indexOf(document.activeElement);
    part.replaceChildren(...fresh.childNodes);
    twins(href)[place]?.focus({ preventScroll: true });
}

async function update() {
    const options = { redirect: "manual", signal: AbortSignal.timeout(PATIENCE_MS) };
    const response = await fetch(dashboard.dataset.source, options);
    if (response.type === "opaqueredirect" || [401, 403].includes(response.status)) return "login";
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    // A proxy may answer with a page of its own.
    if (!response.ok || !fresh.getElementById("as-of")) return "unreachable";
    for (const part of dashboard.querySelectorAll("[data-part]")) replace(part, fresh.getElementById(part.id));
    return "";
}

async function refresh() {
    if (asking) return;
    clearTimeout(timer);
    // A hidden tab asks nothing, so it must not look current when it is shown again.
    if (document.hidden) return dashboard.classList.add("stale");
    asking = true;
    showLapse(await update().catch(() => "unreachable"));
    asking = false;
    timer = setTimeout(refresh, EVERY_MS);
}

document.addEventListener("visibilitychange", refresh);
timer = setTimeout(refresh, EVERY_MS);
