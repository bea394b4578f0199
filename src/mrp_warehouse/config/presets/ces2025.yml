# An odd-year wave: it has no post-election wave and no validated vote.
extends: _ces
variables:
  year: {value: 2025}
  cd119: {column: [inputstate, cdid119]}
  sex:
    column: gender4
    levels: {male: [1, Man], female: [2, Woman], other: [3, 4, Non-binary, Other]}
    missing: [8, 9]
  age:
    column: birthyr
    levels:
      18-24: {min: 2001, max: 2025}
      25-34: {min: 1991, max: 2000}
      35-44: {min: 1981, max: 1990}
      45-64: {min: 1961, max: 1980}
      65+: {min: 1890, max: 1960}
