// What a recording must keep out of its text and its pictures.

/** The values of secret fields, and whether a picture could show one of them or of `known`. @param {string[]} known */
api.secretsInPage = (known) => {
  const roots = everyRoot();
  const filled = roots.flatMap((root) => all(root, "input, textarea")).filter((el) => el.value && isVisible(el));
  const legible = filled.filter((el) => el.type !== "password");
  const held = filled.filter((el) => !/button|submit|checkbox|radio/.test(el.type) && isSecret(el));
  const secrets = [...known, ...held.map((el) => el.value).filter((value) => value.length >= 4)];
  const texts = secrets.length
    ? [...roots.map((root) => (root === document ? document.body?.innerText : root.textContent)), ...legible.map((el) => el.value)]
    : [];
  return {
    held: held.map((el) => el.value),
    shown: held.some((el) => el.type !== "password") || secrets.some((secret) => texts.some((text) => text?.includes(secret))),
  };
};
