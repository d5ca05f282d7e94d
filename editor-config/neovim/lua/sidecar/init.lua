-- The subcommands of :Sidecar. Hover, warnings and code actions are plain LSP and need nothing from here.
local lists = require('sidecar.lists')
local servers = require('sidecar.server')
local given, say = servers.given, servers.say

local M = {}

---@type table<string, fun(server: sidecar.Server, text: string?, command: table)>
local commands = {}

---The lines of a range, or else the cursor.
local function spot(server, command)
  local params = vim.lsp.util.make_range_params(0, server.client.offset_encoding)
  if command.range > 0 then
    local last = vim.fn.getline(command.line2)
    params.range = {
      start = { line = command.line1 - 1, character = 0 },
      ['end'] = { line = command.line2 - 1, character = vim.str_utfindex(last, server.client.offset_encoding) },
    }
  end
  return { uri = params.textDocument.uri, range = params.range }
end

local function show_notes(server, title, notes, when_empty)
  local items = vim.tbl_map(function(note)
    return lists.note(server.root, note)
  end, notes)
  lists.show(title, items, when_empty)
end

local function suspect_first(notes)
  local suspect, rest = {}, {}
  for _, note in ipairs(notes) do
    table.insert(note.suspect and suspect or rest, note)
  end
  return vim.list_extend(suspect, rest)
end

---The notes that pass each filter in turn.
local function gather(server, filters, on_notes, notes)
  notes = notes or {}
  if #filters == 0 then
    return on_notes(notes)
  end
  server:list('searchMemory', filters[1], 'memories', function(found)
    gather(server, vim.list_slice(filters, 2), on_notes, vim.list_extend(notes, found))
  end)
end

local function choose(items, prompt, format_item, on_choice)
  vim.ui.select(items, { prompt = prompt, format_item = format_item }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

function commands.note(server, text, command)
  server:execute('addNote', vim.tbl_extend('force', spot(server, command), { body = text }), function(reply)
    if text then
      say(('noted on %s. %s'):format(reply.memory.anchors[1].target, reply.rests_on))
    end
  end)
end

function commands.notes(server, target)
  local path = target or vim.api.nvim_buf_get_name(0)
  server:list('memoryByPath', { path = path ~= '' and path or server.root }, 'memories', function(notes)
    show_notes(server, 'notes', suspect_first(notes), 'no notes here.')
  end)
end

function commands.stale(server)
  local filters = { { suspect = true } }
  for _, freshness in ipairs({ 'orphaned', 'stale', 'drifted' }) do
    table.insert(filters, { suspect = false, freshness = freshness })
  end
  gather(server, filters, function(notes)
    show_notes(server, 'stale notes', notes, 'no note is stale.')
  end)
end

function commands.search(server, text)
  server:call('searchMemory', { text = text, limit = 50 }, function(reply)
    show_notes(server, 'search', reply.memories, 'no note matches.')
  end)
end

function commands.inbox(server)
  server:list('searchMemory', { status = 'draft' }, 'memories', function(drafts)
    if #drafts == 0 then
      return say('the inbox is empty.')
    end
    choose(drafts, 'Proposed notes', function(draft)
      return ('%s: %s (%s)'):format(draft.title, draft.preview:gsub('%s+', ' '), draft.author.name)
    end, function(draft)
      choose({ 'Approve', 'Reject', 'Open' }, draft.title, tostring, function(action)
        server:execute(action:lower() .. 'Note', { id = draft.id })
      end)
    end)
  end)
end

function commands.changes(server, since)
  since = since or '1d'
  server:list('changesSince', { since = since }, 'episodes', function(episodes)
    local items = {}
    for episode in vim.iter(episodes):rev() do
      for _, change in ipairs(episode.nodes) do
        table.insert(items, lists.change(server.root, episode, change))
      end
    end
    lists.show('changes since ' .. since, items, 'nothing has changed since ' .. since .. '.')
  end)
end

function commands.history(server, symbol, command)
  server:execute('showHistory', symbol and { symbol = symbol } or spot(server, command))
end

function commands.conflicts(server, target)
  server:call('checkConflicts', { touched = target and { target } }, function(reply)
    local advice = given(reply.replan_hint) or 'Nobody else is working on this.'
    say(('class %s. %s'):format(reply.conflict_class, advice))
  end)
end

function commands.fleet(server)
  server:call('fleetStatus', {}, function(reply)
    local lines = vim.tbl_map(function(agent)
      local names = vim.tbl_map(function(work)
        return lists.name_of(work.symbol)
      end, agent.live_work)
      local task = given(agent.assignment) or agent.branch
      return ('%s (%s): %s'):format(agent.agent_id, task, table.concat(names, ', '))
    end, reply.agents)
    say(#lines > 0 and table.concat(lines, '\n') or 'no agent is at work here.')
    if #reply.escalations > 0 then
      choose(reply.escalations, 'Decide a collision', function(escalation)
        return ('%s (%s)'):format(table.concat(escalation.symbols, ', '), escalation.status:gsub('_', ' '))
      end, function(escalation)
        server:execute('decideEscalation', { id = escalation.escalation_id })
      end)
    end
  end)
end

function commands.report(server)
  local command = { server.client.config.cmd[1], 'report', '--open' }
  vim.system(command, { cwd = server.root, text = true }, function(done)
    vim.schedule(function()
      say(vim.trim(done.code == 0 and done.stdout or done.stderr))
    end)
  end)
end

function M.complete(lead, line)
  if line:match('Sidecar%s+%S+%s') then
    return {}
  end
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, vim.tbl_keys(commands))
  table.sort(names)
  return names
end

function M.run(command)
  local name, text = command.args:match('^%s*(%S*)%s*(.-)%s*$')
  local handler = commands[name == '' and 'notes' or name]
  if not handler then
    return say(('no command %q. Try %s.'):format(name, table.concat(M.complete('', ''), ', ')), vim.log.levels.ERROR)
  end
  local server = servers.current()
  if server then
    handler(server, text ~= '' and text or nil, command)
  end
end

return M
