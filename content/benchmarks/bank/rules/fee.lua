-- The one rule that `dee bench reload` rewrites.
---@return integer
return function()
  return 0
end
