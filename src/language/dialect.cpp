#include "language/dialect.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/Sema/Initialization.h>

#include <format>

namespace trencadis::language {
namespace {

using namespace clang;  // NOLINT(google-build-using-namespace): nearly every name here is Clang's.

/// The prelude holds minifloat and minihalf as integers of a type that serves nothing else.
bool is_fp8(QualType type) {
  const auto* integer = type->getAs<BitIntType>();
  return integer != nullptr && integer->getNumBits() == 8;
}

bool holds_fp8(const Expr* value) {
  const QualType type = value->IgnoreParenImpCasts()->getType();
  const auto* vector = type->getAs<VectorType>();
  return is_fp8(vector != nullptr ? vector->getElementType() : type);
}

/// The prelude keeps these element types for predicates.
bool is_predicate(QualType type) {
  const auto* vector = type->getAs<ExtVectorType>();
  if (vector == nullptr) return false;
  const QualType element = vector->getElementType();
  return element->isSpecificBuiltinType(BuiltinType::Long) || (element->isBitIntType() && !is_fp8(element)) ||
         element->isSpecificBuiltinType(BuiltinType::SChar);
}

Expr* without_arithmetic_casts(Expr* expression) {
  while (auto* cast = dyn_cast<ImplicitCastExpr>(expression)) {
    const CastKind kind = cast->getCastKind();
    if (kind != CK_IntegralCast && kind != CK_FloatingCast && kind != CK_FloatingToIntegral) break;
    expression = cast->getSubExpr();
  }
  return expression;
}

class Dialect final : public DynamicRecursiveASTVisitor {
 public:
  Dialect(Sema& sema, Declarations& declarations, bool printing_enabled)
      : sema_(sema),
        context_(sema.Context),
        declarations_(declarations),
        printing_enabled_(printing_enabled) {
    ShouldVisitTemplateInstantiations = true;
    ShouldVisitImplicitCode = true;
  }

  // The visitor finds the declarations. Statements are walked by `rewrite`, which can replace them.
  bool VisitFunctionDecl(FunctionDecl* function) override {
    if (function->doesThisDeclarationHaveABody() && !function->isDependentContext()) {
      Stmt* body = function->getBody();
      rewrite(body);
    }
    return true;
  }

  bool VisitVarDecl(VarDecl* variable) override {
    if (variable->isImplicit()) return true;
    check_type(variable->getType(), variable->getLocation());
    if (variable->getType()->isArrayType()) check_member(variable->getType(), variable->getLocation());
    if (variable->isFileVarDecl() && !variable->isTemplated()) rewrite_initializer(*variable);
    return true;
  }

  bool VisitFieldDecl(FieldDecl* field) override {
    check_type(field->getType(), field->getLocation());
    check_member(field->getType(), field->getLocation());
    return true;
  }

 private:
  void check_type(QualType type, SourceLocation where) {
    if (type->isDependentType()) return;
    type = context_.getBaseElementType(type);
    if (type->isBuiltinType() && type->isArithmeticType() && context_.getTypeSize(type) > 32) {
      report(sema_, where,
             std::format("TPC-C has no type '{}': its widest numbers have 32 bits", type.getAsString()));
    }
  }

  void check_member(QualType type, SourceLocation where) {
    type = context_.getBaseElementType(type);
    if (type->isPointerType() && type->getPointeeType().hasAddressSpace()) {
      report(sema_, where, "a __global pointer cannot be part of an array or a struct");
    }
  }

  /// Stock Clang would set the first lanes and clear the rest, where the author surely meant a broadcast.
  void check_braces(const InitListExpr& list) {
    if (!list.getType()->isVectorType() || context_.getTypeSize(list.getType()) != vector_bytes * 8) return;
    for (const Expr* lane : list.inits()) {
      bool is_set = true;
      const bool copies_vector = lane->getType()->isVectorType();
      if (copies_vector || (lane->EvaluateAsBooleanCondition(is_set, context_) && !is_set)) continue;
      report(sema_, list.getBeginLoc(), "a vector's braces may hold only zeros; leave them out to broadcast");
      return;
    }
  }

  void rewrite_initializer(VarDecl& variable) {
    Stmt* initializer = variable.getInit();
    if (initializer == nullptr) return;
    rewrite(initializer);
    variable.setInit(cast<Expr>(initializer));  // This also forgets a value that was computed by C's rules.
  }

  void rewrite(Stmt*& statement) {
    if (statement == nullptr) return;
    if (auto* group = dyn_cast<DeclStmt>(statement)) {
      for (Decl* declaration : group->decls()) {
        if (auto* variable = dyn_cast<VarDecl>(declaration)) rewrite_initializer(*variable);
      }
      return;
    }
    if (auto* call = dyn_cast<CallExpr>(statement)) {
      if (const Intrinsic* intrinsic = declarations_.intrinsic_of(call->getDirectCallee())) {
        statement = complete_call(*call, *intrinsic);
      }
    }
    if (auto* splat = dyn_cast<CastExpr>(statement);
        splat != nullptr && splat->getCastKind() == CK_VectorSplat) {
      rewrite_splat(*splat);
      return;
    }
    check_fp8_operands(*statement);
    for (Stmt*& child : statement->children()) rewrite(child);
    if (const auto* list = dyn_cast<InitListExpr>(statement)) check_braces(*list);
    if (auto* conversion = dyn_cast<CastExpr>(statement)) {
      if (isa<ExplicitCastExpr>(conversion)) check_type(conversion->getType(), conversion->getExprLoc());
      convert_fp8_by_value(*conversion);
      if (conversion->getCastKind() == CK_FloatingToIntegral) round_constant_operand(*conversion);
    }
  }

  /// Clang would compute on the bits.
  void check_fp8_operands(const Stmt& statement) {
    const auto* binary = dyn_cast<BinaryOperator>(&statement);
    const auto* unary = dyn_cast<UnaryOperator>(&statement);
    if (binary != nullptr
            ? binary->getOpcode() != BO_Assign && !binary->isCommaOp() &&
                  (holds_fp8(binary->getLHS()) || holds_fp8(binary->getRHS()))
            : unary != nullptr && unary->getOpcode() != UO_AddrOf && holds_fp8(unary->getSubExpr())) {
      report(sema_, cast<Expr>(statement).getExprLoc(),
             "operators on fp8 values are not supported; convert to float");
    }
  }

  /// Makes a cast to or from fp8 go by way of float, in which every fp8 value and every rounding point is
  /// exact.
  void convert_fp8_by_value(CastExpr& conversion) {
    Expr* value = conversion.getSubExpr();
    const QualType from = value->getType();
    const QualType to = conversion.getType();
    const bool is_numeric = from->isArithmeticType() && to->isArithmeticType() &&
                            conversion.getCastKind() != CK_LValueToRValueBitCast;
    if (!is_numeric || !(is_fp8(from) || is_fp8(to)) || context_.hasSameUnqualifiedType(from, to)) return;
    if (Expr::EvalResult zero; value->EvaluateAsInt(zero, context_) && zero.Val.getInt().isZero()) return;
    const SourceLocation where = value->getExprLoc();
    const auto call = [&](const std::string& name, unsigned switches) {
      return make_call(*find_intrinsic(name), {value, literal(switches, where)}, where, where);
    };
    const auto code = [](QualType type) { return type->isSignedIntegerType() ? "f8" : "h8"; };
    if (is_fp8(from)) value = call(std::format("s_convert_{}_to_f32", code(from)), 0);
    value = is_fp8(to) ? call(std::format("s_convert_f32_to_{}", code(to)), mode_from_register)
                       : convert(value, to);
    conversion.setCastKind(CK_NoOp);
    conversion.setSubExpr(value);
  }

  /// `(int)f` rounds to nearest. The back end sees to that, except where Clang folds a constant first.
  void round_constant_operand(CastExpr& conversion) {
    Expr* operand = conversion.getSubExpr();
    llvm::APFloat value(0.0F);
    if (!operand->EvaluateAsFloat(value, context_)) return;
    const QualType type = conversion.getType();
    llvm::APSInt rounded(context_.getIntWidth(type), type->isUnsignedIntegerOrEnumerationType());
    bool exact = false;
    value.convertToInteger(rounded, llvm::RoundingMode::NearestTiesToEven, &exact);  // Saturates.
    conversion.setCastKind(CK_IntegralCast);
    conversion.setSubExpr(IntegerLiteral::Create(context_, rounded.extOrTrunc(32),
                                                 rounded.isSigned() ? context_.IntTy : context_.UnsignedIntTy,
                                                 operand->getExprLoc()));
  }

  void rewrite_splat(CastExpr& splat) {
    Stmt* rewritten = without_arithmetic_casts(splat.getSubExpr());
    rewrite(rewritten);
    Expr* value = cast<Expr>(rewritten);
    const SourceLocation where = value->getExprLoc();
    const QualType element = splat.getSubExpr()->getType();
    if (is_predicate(splat.getType())) {  // Any scalar but zero sets every bit.
      value =
          sema_
              .CreateBuiltinUnaryOp(where, UO_Minus, convert(convert(value, context_.BoolTy), context_.IntTy))
              .get();
    } else if (value->getType()->isRealFloatingType() && element->isIntegerType() &&
               !is_fp8(element)) {  // This one truncates.
      constexpr unsigned toward_zero = 1U << 16;
      value =
          make_call(*find_intrinsic("s_f32_nearbyint"), {value, literal(toward_zero, where)}, where, where);
    }
    if (value == nullptr) return;
    splat.setSubExpr(convert(value, element));
    // Clang may put the step that converts below the cast that was asked for.
    for (Expr* step = splat.getSubExpr(); step != value && isa<CastExpr>(step);) {
      auto& conversion = *cast<CastExpr>(step);
      step = conversion.getSubExpr();
      convert_fp8_by_value(conversion);
    }
  }

  Expr* complete_call(CallExpr& call, const Intrinsic& intrinsic) {
    llvm::SmallVector<Expr*> arguments;
    for (Expr* argument : call.arguments()) arguments.push_back(without_arithmetic_casts(argument));
    const SourceLocation where = call.getBeginLoc();

    const bool prints = intrinsic.family == Family::print && !arguments.empty();
    if (prints && !printing_enabled_) return convert(literal(0, where), context_.VoidTy);
    if (prints) arguments.resize(2, literal(0, where));
    const Intrinsic& chosen =
        prints && arguments[1]->getType()->isRealFloatingType() ? *find_intrinsic("printf_f") : intrinsic;

    if (arguments.size() < chosen.required || arguments.size() > chosen.operands.size()) {
      report(
          sema_, where,
          std::format("too {} arguments: {} given to {}", arguments.size() < chosen.required ? "few" : "many",
                      arguments.size(), describe(chosen)));
      return &call;
    }
    Expr* complete = make_call(chosen, arguments, where, call.getRParenLoc());
    return complete != nullptr ? complete : &call;
  }

  /// Null after an error.
  Expr* make_call(const Intrinsic& intrinsic, llvm::SmallVector<Expr*> arguments, SourceLocation where,
                  SourceLocation end) {
    for (std::size_t i = 0; i < intrinsic.operands.size(); ++i) {
      const Operand& operand = intrinsic.operands[i];
      const QualType type = declarations_.type_of(operand.type);
      if (i == arguments.size()) {
        arguments.push_back(operand.name == "predicate" ? literal(1, where)
                                                        : new (context_) ImplicitValueInitExpr(type));
      }
      arguments[i] = pass_as(arguments[i], type);
      if (arguments[i] == nullptr) return nullptr;
    }
    FunctionDecl* function = declarations_.prototype(intrinsic);
    Expr* name =
        DeclRefExpr::Create(context_, {}, {}, function, false, where, function->getType(), VK_LValue);
    Expr* callee =
        sema_.ImpCastExprToType(name, context_.getPointerType(function->getType()), CK_FunctionToPointerDecay)
            .get();
    return CallExpr::Create(context_, callee, arguments, function->getReturnType(), VK_PRValue, end, {});
  }

  /// As for any function, but a vector parameter also takes the bits of any vector of its size.
  Expr* pass_as(Expr* argument, QualType type) {
    const QualType given = argument->getType();
    if (context_.hasSameUnqualifiedType(given, type)) return argument;
    if (given->isVectorType() && type->isVectorType() &&
        context_.getTypeSize(given) == context_.getTypeSize(type)) {
      return sema_.ImpCastExprToType(argument, type, CK_BitCast).get();
    }
    if (given->isPointerType() && type->isPointerType() && given->getPointeeType().hasAddressSpace()) {
      return convert(argument, type);
    }
    const auto parameter = InitializedEntity::InitializeParameter(context_, type, /*Consumed=*/false);
    return sema_.PerformCopyInitialization(parameter, argument->getExprLoc(), argument).get();
  }

  Expr* convert(Expr* value, QualType type) {
    const SourceLocation where = value->getExprLoc();
    const ExprResult result =
        sema_.BuildCStyleCastExpr(where, context_.getTrivialTypeSourceInfo(type, where), where, value);
    return result.isUsable() ? result.get() : value;
  }

  Expr* literal(unsigned value, SourceLocation where) {
    return IntegerLiteral::Create(context_, llvm::APInt(32, value), context_.IntTy, where);
  }

  static std::string describe(const Intrinsic& intrinsic) {
    std::string operands;
    for (std::size_t i = 0; i < intrinsic.operands.size(); ++i) {
      const Operand& operand = intrinsic.operands[i];
      const char* initial = operand.name == "predicate" ? " = 1" : " = 0";
      operands += std::format("{}{} {}{}", i == 0 ? "" : ", ", spelling(operand.type), operand.name,
                              i < intrinsic.required ? "" : initial);
    }
    return std::format("{} {}({})", spelling(intrinsic.result), intrinsic.name, operands);
  }

  Sema& sema_;
  ASTContext& context_;
  Declarations& declarations_;
  bool printing_enabled_;
};

}  // namespace

void apply_dialect(clang::Sema& sema, Declarations& declarations, bool printing_enabled) {
  Dialect(sema, declarations, printing_enabled).TraverseAST(sema.Context);
}

}  // namespace trencadis::language
