-- Replies as quickfix lists.
local given = require('sidecar.server').given
local say = require('sidecar.server').say

local M = {}

local function split(target)
  local path, name = target:match('^(.-)::(.*)$')
  return path or target, name or target
end

function M.name_of(target)
  return select(2, split(target))
end

local function entry(root, target, line, text)
  return { filename = vim.fs.joinpath(root, (split(target))), lnum = given(line) or 1, text = text }
end

local function weight(note, anchor)
  return anchor.suspect and 2 or anchor.freshness == note.freshness and 1 or 0
end

function M.note(root, note)
  local state = note.suspect and 'suspect' or note.freshness
  if state == 'stale' or state == 'drifted' then
    state = 'changed'
  end
  local text = (state == 'fresh' and '' or ('[' .. state .. '] ')) .. note.title
  local chosen
  for _, anchor in ipairs(note.anchors) do
    if given(anchor.current) and (not chosen or weight(note, anchor) > weight(note, chosen)) then
      chosen = anchor
    end
  end
  if not chosen then
    return { filename = given(note.file), lnum = 1, text = text }
  end
  local why = given(chosen.suspect_reason) or table.concat(chosen.reasons, '; ')
  return entry(root, chosen.current, chosen.line, why == '' and text or ('%s (%s)'):format(text, why))
end

function M.change(root, episode, change)
  local text = ('%s: %s (%s)'):format(M.name_of(change.symbol), table.concat(change.changes, ', '), episode.summary)
  return entry(root, change.symbol, change.line, text)
end

function M.show(title, items, when_empty)
  if #items == 0 then
    return say(when_empty)
  end
  vim.fn.setqflist({}, ' ', { title = 'Sidecar: ' .. title, items = items })
  vim.cmd('botright copen')
end

return M
