// Which application a page belongs to, for site notes.

/** @param {string[]} markers CSS selectors */
api.markersPresent = (markers) =>
  markers.filter((marker) => {
    try {
      return document.querySelector(marker);
    } catch {
      return false; // one note's mistake must not hide the others
    }
  });
