// What was written for the bank outlives a reload, another form's button, and a look at another page.

for (const field of document.querySelectorAll("[name=claim], [name=note], [name=source]")) {
  const { post_id, story } = field.form.elements;
  const key = `${field.name} ${post_id ? post_id.value : `story ${story.value}`}`;
  field.value ||= sessionStorage.getItem(key) ?? "";
  field.addEventListener("input", () => sessionStorage.setItem(key, field.value));
  if (story) field.form.addEventListener("submit", () => sessionStorage.removeItem(key));
}
