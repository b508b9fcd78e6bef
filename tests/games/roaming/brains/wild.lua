dee.brain("deer", {
  think = function(me)
    local rambler = me:nearby("rambler", 10)[1]
    if rambler then
      me:flee(rambler)
    else
      me:wander(20)
    end
  end,
})

-- A bot that keeps to about one heading, a hundred metres or so at a time.
dee.brain("explorer", {
  think = function(me)
    if not me.moving then
      me.memory.heading = (me.memory.heading or dee.random() * 2 * math.pi) + dee.random() - 0.5
      local metres = 40 + 120 * dee.random()
      me:go_to(
        me.position + { math.sin(me.memory.heading) * metres, 0, math.cos(me.memory.heading) * metres }
      )
    end
  end,
})
