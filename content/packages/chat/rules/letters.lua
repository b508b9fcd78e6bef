-- What the word filter knows of Unicode: which characters make words, and which letter each stands for.

local letters = {}

-- Small and capital forms, accents, and the Greek and Cyrillic letters that look the same.
local VARIANTS = {
  a = "àáâãäåāăąǎÀÁÂÃÄÅĀĂĄǍаαάΆ",
  c = "çćĉċčÇĆĈĊČс",
  d = "ďđðĎĐÐ",
  e = "èéêëēĕėęěÈÉÊËĒĔĖĘĚеёεέΈ",
  g = "ĝğġģĜĞĠĢ",
  h = "ĥħĤĦ",
  i = "ìíîïĩīĭįıǐÌÍÎÏĨĪĬĮİǏіιίΊ",
  j = "ĵĴј",
  k = "ķĶкκ",
  l = "ĺļľŀłĹĻĽĿŁ",
  n = "ñńņňÑŃŅŇ",
  o = "òóôõöøōŏőơǒÒÓÔÕÖØŌŎŐƠǑоοόΌ",
  p = "рρ",
  r = "ŕŗřŔŖŘ",
  s = "śŝşšșŚŜŞŠȘѕ",
  t = "ţťŧțŢŤŦȚ",
  u = "ùúûüũūŭůűųưǔÙÚÛÜŨŪŬŮŰŲƯǓ",
  w = "ŵŴ",
  x = "хχ",
  y = "ýÿŷÝŸŶу",
  z = "źżžŹŻŽ",
  ae = "æÆ",
  oe = "œŒ",
  ss = "ßẞ",
}

-- From, to, and what to add: capitals to small letters, and full-width forms to ASCII.
local SHIFTS = {
  { 0xFF01, 0xFF5E, -0xFEE0 },
  { 0x41, 0x5A, 32 },
  { 0x391, 0x3A9, 32 },
  { 0x400, 0x40F, 80 },
  { 0x410, 0x42F, 32 },
}

-- Combining accents, and characters with no width.
local UNSEEN =
  { { 0xAD, 0xAD }, { 0x300, 0x36F }, { 0x200B, 0x200F }, { 0x2060, 0x2064 }, { 0xFE00, 0xFEFF } }
local PUNCTUATION = { { 0x80, 0xBF }, { 0x2000, 0x2BFF }, { 0x3000, 0x303F }, { 0x1F000, 0x1FAFF } }
-- What could start a new line or turn one round, and so pass for another speaker's.
local CONTROLS = { { 0, 0x1F }, { 0x7F, 0x9F }, { 0x2028, 0x202E }, { 0x2066, 0x2069 } }
local VIETNAMESE = {
  a = { 0x1EA0, 0x1EB7 },
  e = { 0x1EB8, 0x1EC7 },
  i = { 0x1EC8, 0x1ECB },
  o = { 0x1ECC, 0x1EE3 },
  u = { 0x1EE4, 0x1EF1 },
  y = { 0x1EF2, 0x1EF9 },
}

local PLAIN = {}
for letter, variants in pairs(VARIANTS) do
  for _, code in utf8.codes(variants) do
    PLAIN[code] = letter
  end
end
for letter, range in pairs(VIETNAMESE) do
  for code = range[1], range[2] do
    PLAIN[code] = letter
  end
end

---@param code integer
---@param ranges integer[][]
---@return boolean
local function within(code, ranges)
  for _, range in ipairs(ranges) do
    if code >= range[1] and code <= range[2] then
      return true
    end
  end
  return false
end

---@param code integer
---@return boolean
function letters.is_control(code)
  return within(code, CONTROLS)
end

---@param code integer
---@return string? plain the small, unaccented letter; "" if it cannot be seen; nil if it ends a word
function letters.fold(code)
  for _, shift in ipairs(SHIFTS) do
    if code >= shift[1] and code <= shift[2] then
      code = code + shift[3]
    end
  end
  if code < 0x80 then
    return string.char(code):match("[%w@$]")
  elseif within(code, UNSEEN) then
    return ""
  end
  return not within(code, PUNCTUATION) and (PLAIN[code] or utf8.char(code)) or nil
end

return letters
