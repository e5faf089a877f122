"""The names that the top of NumPy has lost, and the attributes that its classes have."""

from ...old_code.rows import Name, aliases, changed, defined, lost, members, moved, stubs

_TYPE_HELPERS = "numpy._core.numerictypes"
_TYPE_TABLE = "numpy.dtype(name).type"
_ERROR_STATE = "NumPy keeps its handling of floating-point errors in another form. Use numpy.errstate or numpy.seterr."
_METHODS = {"itemset": "a[index] = value", "newbyteorder": "a.view(a.dtype.newbyteorder())", "ptp": "numpy.ptp"}

TOP = [
    *aliases("1.17", "numpy", rank="numpy.ndim"),
    *lost("1.19", "numpy.sctypeNA numpy.typeNA", "numpy.dtype", "It held Numarray's names. Use numpy.dtype(x).name."),
    *aliases(
        "1.21",
        "numpy",
        Bytes0="numpy.bytes_",
        Datetime64="numpy.datetime64",
        Str0="numpy.str_",
        Uint64="numpy.uint64",
        loads="pickle.loads",
    ),
    *defined("1.21", "numpy", "text_files", mafromtxt="numpy.genfromtxt(usemask=True)", ndfromtxt="numpy.genfromtxt"),
    *defined("1.22", "numpy", "functions", alen="len", asscalar="numpy.ndarray.item"),
    *aliases("1.23", "numpy", **{name: name for name in ("complex", "float", "int", "object", "str")}),
    *aliases("1.23", "numpy", unicode="str", os="os", sys="sys", warnings="warnings"),
    *changed(aliases("1.23", "numpy", bool="bool", long="int")),
    *defined("1.23", "numpy", "scalar_types", typeDict=_TYPE_TABLE),
    *lost("1.23", "numpy.MachAr", "numpy.finfo", "It measured the floating-point unit. Use numpy.finfo(float)."),
    *aliases(
        "1.26",
        "numpy",
        bool8="numpy.bool_",
        bytes0="numpy.bytes_",
        cfloat="numpy.complex128",
        clongfloat="numpy.clongdouble",
        complex_="numpy.complex128",
        float_="numpy.float64",
        int0="numpy.intp",
        longcomplex="numpy.clongdouble",
        longfloat="numpy.longdouble",
        object0="numpy.object_",
        singlecomplex="numpy.complex64",
        str0="numpy.str_",
        string_="numpy.bytes_",
        uint0="numpy.uintp",
        unicode_="numpy.str_",
        void0="numpy.void",
        cumproduct="numpy.cumprod",
        mat="numpy.asmatrix",
        product="numpy.prod",
        round_="numpy.round",
        math="math",
        safe_eval="ast.literal_eval",
        byte_bounds="numpy.lib.array_utils.byte_bounds",
        DataSource="numpy.lib.npyio.DataSource",
        format_parser="numpy.rec.format_parser",
        **dict.fromkeys(("Inf", "Infinity", "PINF", "infty"), "numpy.inf"),
        **dict.fromkeys(("NAN", "NaN"), "numpy.nan"),
    ),
    *moved("1.26", "numpy", "numpy.char", "compare_chararrays"),
    *moved("1.26", "numpy", "numpy.lib", "add_docstring add_newdoc tracemalloc_domain"),
    *moved(
        "1.26",
        "numpy",
        "numpy.exceptions",
        "AxisError ComplexWarning ModuleDeprecationWarning TooHardError VisibleDeprecationWarning",
    ),
    *moved(
        "1.26",
        "numpy",
        "numpy._core.multiarray",
        "ALLOW_THREADS BUFSIZE CLIP MAY_SHARE_BOUNDS MAY_SHARE_EXACT RAISE WRAP",
    ),
    *moved(
        "1.26",
        "numpy",
        "numpy._core.umath",
        "FLOATING_POINT_SUPPORT FPE_DIVIDEBYZERO FPE_INVALID FPE_OVERFLOW FPE_UNDERFLOW UFUNC_BUFSIZE_DEFAULT",
    ),
    *defined(
        "1.26",
        "numpy",
        "functions",
        MAXDIMS="32",
        NINF="-numpy.inf",
        NZERO="-0.0",
        PZERO="0.0",
        alltrue="numpy.all",
        asfarray="numpy.asarray(a, float)",
        disp="print",
        fastCopyAndTranspose="a.T.copy()",
        get_array_wrap="a.__array_wrap__",
        msort="numpy.sort(a, axis=0)",
        sometrue="numpy.any",
    ),
    *defined("1.26", "numpy", "deprecation", deprecate="warnings.warn", deprecate_with_doc="warnings.warn"),
    *defined("1.26", "numpy", "fitting", RankWarning="numpy.exceptions.RankWarning"),
    *defined("1.26", "numpy", "text_files", recfromcsv="numpy.genfromtxt", recfromtxt="numpy.genfromtxt"),
    *defined(
        "1.26",
        "numpy",
        "scalar_types",
        cast="numpy.asarray(a, dtype)",
        find_common_type="numpy.result_type",
        maximum_sctype="a type such as numpy.longdouble",
        nbytes="numpy.dtype(dtype).itemsize",
        sctypes="numpy.issubdtype",
    ),
    *changed([Name("numpy.sctypeDict", "1.26", _TYPE_TABLE, ".scalar_types.typeDict")]),
    *(
        Name(f"numpy.{name}", "1.26", successor, f"{_TYPE_HELPERS}.{name}")
        for name, successor in {
            "issctype": "issubclass(rep, numpy.generic)",
            "issubclass_": "issubclass",
            "issubsctype": "numpy.issubdtype",
            "obj2sctype": "numpy.dtype(rep).type",
            "sctype2char": "numpy.dtype(sctype).char",
        }.items()
    ),
    *lost(
        "1.26",
        "numpy.geterrobj numpy.seterrobj numpy.ERR_CALL numpy.ERR_DEFAULT numpy.ERR_IGNORE numpy.ERR_LOG "
        "numpy.ERR_PRINT numpy.ERR_RAISE numpy.ERR_WARN numpy.SHIFT_DIVIDEBYZERO numpy.SHIFT_INVALID "
        "numpy.SHIFT_OVERFLOW numpy.SHIFT_UNDERFLOW numpy.UFUNC_PYVALS_NAME",
        "numpy.errstate",
        _ERROR_STATE,
    ),
    *lost("1.26", "numpy.set_numeric_ops", "", "Operators cannot be replaced. Define __array_ufunc__ on a subclass."),
    *lost(
        "1.26",
        "numpy.set_string_function",
        "numpy.set_printoptions",
        "Use numpy.set_printoptions with formatter= or override_repr=.",
    ),
    *lost("1.26", "numpy.lookfor numpy.source numpy.who", "", "It was for the prompt. Use help, inspect or locals."),
    *lost("1.26", "numpy.add_newdoc_ufunc", "ufunc.__doc__", "Assign to the ufunc's __doc__."),
    *defined("2.3", "numpy", "functions", in1d="numpy.isin"),
    *aliases("2.3", "numpy", trapz="numpy.trapezoid"),
    *aliases("2.4", "numpy", chararray="numpy.char.chararray", row_stack="numpy.vstack"),
    # From 1.20 to 1.26 they were there, and raised.
    *stubs(
        [
            Name(f"numpy.{name}", "1.19", f"numpy_financial.{name}", f".financial.{name}")
            for name in ("fv", "ipmt", "irr", "mirr", "nper", "npv", "pmt", "ppmt", "pv", "rate")
        ]
    ),
]

ROWS = [
    *TOP,
    *members(defined("1.22", "numpy.lib.npyio.NpzFile", "methods", iteritems="items()", iterkeys="keys()")),
    *members(defined("1.23", "numpy.ma.MaskedArray", "methods", mini="min()")),
    *stubs(members(defined("1.26", "numpy.ndarray", "methods", **_METHODS))),
    *stubs(members(defined("1.26", "numpy.generic", "methods", ptp="numpy.ptp"))),
    *stubs(members([Name("numpy.generic.newbyteorder", "1.26", "byteswap()", ".methods.scalar_newbyteorder")])),
    *members(defined("2.2", "numpy.ndarray", "methods", tostring="tobytes()")),
    *stubs(members(defined("2.2", "numpy.generic", "methods", tostring="tobytes()"))),
]
