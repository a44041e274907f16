import { useLayoutEffect, useState } from "react";
import { createRoot } from "react-dom/client";

/** "5551234567" becomes "(555) 123-4567", a digit at a time. */
function maskPhone(typed) {
  const digits = typed.replace(/\D/g, "").slice(0, 10);
  if (digits.length <= 3) return digits && `(${digits}`;
  if (digits.length <= 6) return `(${digits.slice(0, 3)}) ${digits.slice(3)}`;
  return `(${digits.slice(0, 3)}) ${digits.slice(3, 6)}-${digits.slice(6)}`;
}

function Order() {
  const [state, setState] = useState({ name: "Old name", phone: "", size: "medium", subscribed: false });
  const change = (fields) => setState((old) => ({ ...old, ...fields }));
  useLayoutEffect(() => {
    window.state = state;
  });
  return (
    <main>
      <h1>Order a seed box</h1>
      <p>
        Each box holds a season of vegetable seeds, chosen for a small garden. The packets are dated, and
        each one says when to sow, how deep to plant and how long the harvest should take.
      </p>
      <p>
        Boxes are posted on the first Monday of the month. The courier telephones before delivery, so give a
        number that is answered during the day. An unopened box can be returned within thirty days.
      </p>
      <p>
        This text is rendered by React. The document that the server sends is an empty shell, so a client
        that runs no scripts sees none of it.
      </p>
      <label>
        Name <input id="name" value={state.name} onChange={(e) => change({ name: e.target.value })} />
      </label>
      <label>
        Phone{" "}
        <input id="phone" type="tel" value={state.phone} onChange={(e) => change({ phone: maskPhone(e.target.value) })} />
      </label>
      <label>
        Size{" "}
        <select id="size" value={state.size} onChange={(e) => change({ size: e.target.value })}>
          <option value="small">Small</option>
          <option value="medium">Medium</option>
          <option value="large">Large</option>
        </select>
      </label>
      <label>
        <input
          id="subscribed"
          type="checkbox"
          checked={state.subscribed}
          onChange={(e) => change({ subscribed: e.target.checked })}
        />{" "}
        Subscribe
      </label>
    </main>
  );
}

createRoot(document.querySelector("#root")).render(<Order />);
