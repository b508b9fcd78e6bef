dee.brain("cat", {
  think = function(me)
    local best = me:options({ needs = { fun = 1 } })[1]
    if best and me:queued() == 0 then
      me:queue(best.entity, best.verb)
    end
  end,
})
