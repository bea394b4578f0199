// Finds areas by whole words and the starts of words, so "RI" is a state and not part of "district".
const tokenizeText = (text) =>
  (
    text
      .normalize("NFD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/\d+|\p{L}+/gu) ?? []
  ).map((word) => word.replace(/^0+(?=\d)/, ""));
const isNumber = (word) => /^\d/.test(word);
const getPlaceAliases = (place) =>
  [place.id, getPlaceLabel(place)].map((text) => tokenizeText(text).join(" ")).filter((text) => !isNumber(text));

/** Return a function that tests whether an area matches `query`. */
function buildSearchPredicate(query) {
  const words = tokenizeText(query);
  const queryText = words.filter((word) => !isNumber(word)).join(" ");
  // "Virginia" is that state, and not West Virginia too.
  const namedPlaces = [...places.values()].filter((place) => queryText && getPlaceAliases(place).includes(queryText));
  const requiredWords = namedPlaces.length ? words.filter(isNumber) : words;
  return (area) => {
    area.words ??= tokenizeText([area.name, area.id, ...area.places.flatMap(getPlaceAliases)].join(" "));
    const hasWord = (word) =>
      area.words.some((areaWord) => (isNumber(word) ? areaWord === word : areaWord.startsWith(word)));
    return (!namedPlaces.length || namedPlaces.some((place) => isInPlace(area, place))) && requiredWords.every(hasWord);
  };
}
