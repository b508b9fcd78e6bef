dee.place("bank", "bank", {})

for index = 1, dee.data.placements.posts.count do
  dee.place("post" .. index, "post", { at = { 100 + index % 500 * 10, 1, index // 500 * 10 } })
end
