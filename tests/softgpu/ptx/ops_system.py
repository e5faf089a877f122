"""Memory, control flow and synchronisation instructions."""

from ops import C_TYPES, FLOATS, HALVES, Unsupported, elements, handles
from ops_float import pack, unpack
from ptxparse import SIZES, Function

SPACES = ("global", "shared", "shared::cta", "local", "const", "param", "param::entry", "param::func")
ORDERINGS = ("volatile", "relaxed", "acquire", "release", "acq_rel", "mmio")
# Scopes and cache hints: with one thread running at a time, they change nothing.
HINTS = ("weak", "cta", "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1", "L2")
ATOMICS = {
    "add": "old+{0}",
    "and": "old&{0}",
    "or": "old|{0}",
    "xor": "old^{0}",
    "exch": "{0}",
    "cas": "old=={0}?{1}:old",
    "min": "old<{0}?old:{0}",
    "max": "old>{0}?old:{0}",
    "inc": "old>={0}?0:old+1",
    "dec": "old==0||old>{0}?{0}:old-1",
}
POLLED = "++t->polls%64==0"  # a loop that may be waiting for another thread lets it run now and then


def take_space(m):
    space = m.take(*SPACES)
    return space and space.partition("::")[0]


def pointer(fn, space, operand, size, how):
    """A C expression for the checked host pointer that an address operand stands for."""
    if space == "param":
        base, offset = fn.split_address(operand)
        if getattr(base, "space", None) == "param":
            if not 0 <= offset <= base.size - size:
                raise Unsupported("outside the parameter")
            return f"{fn.param(base)}+{offset}"
        if not fn.function.is_kernel:
            space = "local"
    address = fn.address(operand, generic=space is None)
    if space in ("shared", "local"):
        return f"sg_at_{space}(t,{address},{size},{how})"
    return f"sg_at_global(t,{address},{size},{how}{'' if space else '|SG_GENERIC'},{fn.module.new_site()})"


@handles("ld ldu st")
def load_or_store(fn, m, first, second, cache_policy=None):
    stores = m.op == "st"
    address, values = (first, second) if stores else (second, first)
    space, vector, volatile = take_space(m), m.take("v2", "v4", "v8"), m.take(*ORDERINGS)
    uncached = {"cg", "cv"}.intersection(m.left)
    m.ignore(*HINTS, *ORDERINGS)
    values = elements(values) if vector else [values]
    how = ("SG_WRITE" if stores else "SG_READ") + ("|SG_VOLATILE" if volatile else "")
    target = pointer(fn, space, address, SIZES[m.type] * len(values), how)
    if stores:
        body = [f"p[{i}]={fn.get(value, m.type)};" for i, value in enumerate(values) if value != "_"]
    else:
        body = [fn.set(value, m.type, f"p[{i}]") for i, value in enumerate(values)]
    # Taking turns at volatile accesses keeps a warp in step, as code from before Volta expects.
    pause = ""
    if volatile and space != "local":
        pause = fn.let_others_run()
    elif uncached and not stores and fn.may_repeat():
        pause = fn.let_others_run(POLLED)
    return f"{pause}{{{C_TYPES[m.type]} *p=(void*)({target});{''.join(body)}}}"


@handles("atom red")
def atomic(fn, m, *operands):
    d, address, *values = operands if m.op == "atom" else ("_",) + operands
    space, op, type = take_space(m), m.need(*ATOMICS), m.type
    m.ignore("noftz", *HINTS, *ORDERINGS)
    values = [fn.get(value, type) for value in values[: 2 if op == "cas" else 1]]
    new = ATOMICS[op].format(*values)
    if type in FLOATS and op not in ("add", "exch"):
        raise Unsupported("only .add and .exch are supported on floats")
    if type in HALVES:
        new = pack([f"{a}+{b}" for a, b in zip(unpack("old", type), unpack(values[0], type))], type)
    elif (op, type) == ("add", "f32"):  # flushes subnormals in global memory, but not in shared
        flushing = f"sg_ftz_f32(sg_ftz_f32(old)+sg_ftz_f32({values[0]}))"
        shared = int(space == "shared") if space else f"SG_IN_WINDOW({fn.address(address, generic=True)},shared)"
        new = f"sg_canonical({shared}?{new}:{flushing})"
    pause = ""
    if fn.may_repeat() and d != "_" and type not in FLOATS:
        # Under a seed, other threads also get in ahead of a compare-and-swap, so that it has to retry.
        pause = fn.let_others_run(POLLED + ("||(sg_now.schedule_seed&&!sg_random(4))" if op == "cas" else ""))
    target = pointer(fn, space, address, SIZES[type], "SG_ATOMIC")
    return f"{pause}{{{C_TYPES[type]} *p=(void*)({target}),old=*p;*p={new};{fn.set(d, type, 'old')}}}"


@handles("cp")
def copy_async(fn, m, *operands):
    """Copies at once, so the instructions that wait for copies have nothing to do."""
    m.need("async")
    if m.take("commit_group", "wait_group", "wait_all"):
        return ";"
    spaces = take_space(m), take_space(m)
    m.ignore(*HINTS)
    size = int(operands[2], 0)
    if spaces != ("shared", "global") or len(operands) > 4:
        raise Unsupported("unexpected form of copy")
    given = fn.get(operands[3], "u32") if len(operands) == 4 else size
    if len(operands) == 4 and getattr(fn.register(operands[3]), "type", None) == "pred":
        given = f"{given}?0:{size}"
    source = f"*sg_at_global(t,{fn.address(operands[1])}+i,1,SG_READ,{fn.module.new_site()})"
    target = pointer(fn, "shared", operands[0], size, "SG_WRITE")
    return f"{{u8 *p={target};for(u32 i=0,n={given};i<{size};i++)p[i]=i<n?{source}:0;}}"


@handles("cvta")
def convert_address(fn, m, d, a):
    space, sign = take_space(m), "-" if m.take("to") else "+"
    return fn.set(d, m.type, fn.get(a, m.type) + (f"{sign}SG_WINDOW_{space}" if space in ("shared", "local") else ""))


@handles("isspacep")
def in_space(fn, m, d, a):
    space, a = take_space(m), fn.get(a, "u64")
    shared, local = f"SG_IN_WINDOW({a},shared)", f"SG_IN_WINDOW({a},local)"
    return fn.set(d, "pred", {"shared": shared, "local": local, "global": f"!{shared}&&!{local}"}[space])


@handles("alloca")
def allocate(fn, m, d, size, align="8"):
    fn.allocates = True
    return fn.set(d, m.type, f"sg_push_local(t,{fn.get(size, m.type)},{fn.get(align, 'u32')})")


@handles("membar fence prefetch prefetchu pmevent")
def no_effect(fn, m, *operands):
    """Memory is sequentially consistent here, and there are no caches or counters."""
    m.left = []
    return ";"


@handles("nanosleep")
def sleep(fn, m, duration):
    return fn.let_others_run() + ";"


@handles("bra")
def branch(fn, m, target):
    m.take("uni")
    fn.step.falls_through = False
    return fn.jump(target)


@handles("brx")
def branch_indexed(fn, m, index, table):
    m.ignore("idx", "uni")
    cases = "".join(f"case {i}:{fn.jump(target)}" for i, target in enumerate(fn.find(table).targets))
    return f'switch({fn.get(index, "u32")}){{{cases}}}sg_fail(t,SG_LAUNCH_FAILED,"branch index out of range");'


@handles("ret exit trap brkpt")
def leave(fn, m):
    m.take("uni")
    fn.step.falls_through = False
    if m.op in ("trap", "brkpt"):
        return f'sg_fail(t,SG_LAUNCH_FAILED,"{m.op} at PTX line {fn.line}");'
    return "goto done;" if m.op == "ret" else "return SG_EXITED;"


@handles("call")
def call(fn, m, *operands):
    m.take("uni")
    target = next(operand for operand in operands + (None,) if operand[0] != "(")
    names = [name for operand in operands if operand[0] == "(" for name in elements(operand) if name]
    arguments = "(u8*const[]){%s}" % ",".join(fn.param(fn.find(name)) for name in names)
    function, callee = fn.find(target), None
    if isinstance(function, Function):
        name, callee = fn.module.callee(function)
        fn.callees.append(function)
    else:
        name, fn.calls_pointers = f"function_at(t,{fn.get(target, 'u64')})", True
    if not (callee and callee.resumable):
        return f"if({name}(t,0,{arguments}))return SG_EXITED;"
    point, frame = fn.resume_point(), "f->callee." + name
    fn.waiting_callees[name] = None
    return f"{frame}.resume=0;f->resume={point};R{point}:{{int why={name}(t,&{frame},{arguments});if(why)return why;}}"


@handles("bar barrier")
def barrier(fn, m, *operands):
    is_aligned = m.take("aligned") is not None or m.op == "bar"
    m.ignore("cta")
    kind = m.need("warp", "sync", "arrive", "red")
    if kind == "warp":
        return together(fn, m, "SG_WARP_SYNC", "_", "u32", operands)
    request = result = ""
    if kind == "red":
        kind, (d, *operands, vote) = m.need("popc", "and", "or"), operands
        request, result = f"t->a={fn.get(vote, 'pred')};", fn.set(d, m.type, "t->result")
    count = fn.get(operands[1], "u32") if len(operands) > 1 else 0
    request += f"t->b={fn.get(operands[0], 'u32')};t->c={count};t->is_aligned={int(is_aligned)};"
    return request + fn.wait("SG_BAR_" + kind.upper()) + result


def together(fn, m, reason, d, type, operands, types=()):
    """A warp operation. Its operands are read as `types`; the member mask follows, if it has one."""
    masked = m.take("sync") is not None
    if len(operands) != len(types) + masked:
        raise Unsupported("wrong number of operands")
    request = "".join(f"t->{field}={fn.get(x, t)};" for field, x, t in zip("abc", operands, types))
    request += f"t->has_mask=1;t->mask={fn.get(operands[-1], 'u32')};" if masked else "t->has_mask=0;"
    d, _, p = d.partition("|")
    return request + fn.wait(reason) + fn.set(d, type, "t->result") + fn.set(p or "_", "pred", "t->result_predicate")


@handles("activemask")
def active_mask(fn, m, d):
    return together(fn, m, "SG_ACTIVEMASK", d, "u32", ())


@handles("shfl")
def shuffle(fn, m, d, *operands):
    return together(fn, m, "SG_SHFL_" + m.need("up", "down", "bfly", "idx").upper(), d, "u32", operands, ["u32"] * 3)


@handles("vote")
def vote(fn, m, d, *operands):
    return together(fn, m, "SG_VOTE_" + m.need("all", "any", "uni", "ballot").upper(), d, m.type, operands, ["pred"])


@handles("match")
def match(fn, m, d, *operands):
    return together(fn, m, "SG_MATCH_" + m.need("all", "any").upper(), d, "u32", operands, [m.type])


@handles("redux", floats=[False])
def reduce(fn, m, d, *operands):
    op = m.need("add", "min", "max", "and", "or", "xor")
    return together(fn, m, "SG_REDUX_" + op.upper(), d, "u32", operands, [m.type])
