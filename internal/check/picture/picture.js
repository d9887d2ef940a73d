"use strict";
const picture = document.getElementById("picture"), find = document.getElementById("find");
const only = (name, elements) => {
  for (const e of picture.querySelectorAll("." + name)) e.classList.remove(name);
  for (const e of elements) e.classList.add(name);
};
const cable = (a, b) => {
  [a, b] = [a.getBBox(), b.getBBox()].sort((p, q) => p.y - q.y);
  return `M${a.x + a.width / 2} ${a.y + a.height}L${b.x + b.width / 2} ${b.y + (a.y === b.y ? b.height : 0)}`;
};
const trace = group => {
  const peers = (group?.dataset.peers.match(/\d+/g) ?? []).map(i => document.getElementById("n" + i));
  document.getElementById("traced").setAttribute("d", peers.map(peer => cable(group.firstChild, peer)).join(""));
  only("peer", peers);
};
let pinned = null;
picture.addEventListener("pointerover", event => trace(pinned ?? event.target.closest("g")));
picture.addEventListener("pointerleave", () => trace(pinned));
picture.addEventListener("click", event => {
  const group = event.target.closest("g");
  trace(pinned = group === pinned ? null : group);
});
find.hidden = false;
find.addEventListener("input", () => {
  const text = find.value.trim().toLowerCase();
  const found = text ? [...picture.querySelectorAll("title")].filter(t => t.textContent.toLowerCase().includes(text)).map(t => t.parentNode) : [];
  only("found", found);
  document.getElementById("matches").textContent = text ? found.length + " found" : "";
  found[0]?.scrollIntoView({block: "center"});
});
