-- The castle's colours. Change one while the game runs and everything that uses it changes too.

return {
  stone = "#cdbfa5",
  dark_stone = "#a3957d",
  paving = "#d9cba8",
  roof = "#b5503c",
  slate = "#4f6d8f",
  wood = "#b07d48",
  dark_wood = "#6b4629",
  iron = "#3d4350",
  gold = "#f2c037",
  red = "#c8353a",
  leaves = "#4f8f45",
  pine = "#35704f",
  water = "#58a6d8",
  knight = "#3d74d6",
}
