// A link to a package's heading opens its section.
function openLinked() {
  const section = document.getElementById(location.hash.slice(1))?.parentElement;
  if (section instanceof HTMLDetailsElement) section.open = true;
}
addEventListener("hashchange", openLinked);
openLinked();
